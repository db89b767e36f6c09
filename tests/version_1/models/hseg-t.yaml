# hsegHMM as published (Choo-Wosoba, Albert and Zhu 2018), with t logR, from the start that the authors' package uses.
# docs/models.md describes the keys.
format_version: 1
method: hseghmm
emission: t
states: [none, A, AA, AB, AAB, AAA, AAAB, AABB, AAAA, AAAAB, AAABB, AAAAA]
start:
  purity: 0.8
  psi: 1.5
  logr_var: 0.5
  logor_var: 0.5
  df: 3
switch: 0.0002
max_iter: 100
tolerance: 0.01
