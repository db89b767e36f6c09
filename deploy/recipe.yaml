# The conda package, for rattler-build. tests/test_deploy.py holds its version and requirements to pyproject.toml's.
package:
  name: hsegcli
  version: "0.2.0"

source:
  path: ..

build:
  script: ${{ PYTHON }} -m pip install . --no-deps --no-build-isolation
  skip: win
  python:
    entry_points:
      - hsegcli = hsegcli.cli.main:main

requirements:
  build:
    - ${{ compiler('c') }}
  host:
    - python
    - pip
    - setuptools >=77
    - cython >=3.3
  run:
    - python
    - click >=8.2
    - python-isal >=1.6
    - matplotlib-base >=3.9
    - msgspec >=0.21
    - numpy >=2.0.1
    - plotly >=6.0
    - pyarrow >=16
    - pysam >=0.22  # from Bioconda
    - pyyaml >=6.0
    - scipy >=1.13
    - tqdm >=4.66.3

tests:
  - script: sh deploy/smoke.sh
    files:
      source:
        - deploy/smoke.sh

about:
  summary: Allele-specific copy number, purity and ploidy of tumours, from sequencing or SNP arrays
  license: MIT
  license_file: LICENSE
