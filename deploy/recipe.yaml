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
    - python >=3.15
    - pip
    - setuptools >=84
    - cython >=3.3
  run:
    - python
    - click >=8.5
    - python-isal >=1.9
    - matplotlib-base >=3.11
    - msgspec >=0.23
    - numpy >=2.6
    - plotly >=7.3
    - pyarrow >=27
    - pysam >=0.24  # from Bioconda
    - pyyaml >=6.0.5
    - scipy >=1.18
    - tqdm >=4.70

tests:
  - script: sh deploy/smoke.sh
    files:
      source:
        - deploy/smoke.sh

about:
  summary: Allele-specific copy number, purity and ploidy of tumours, from sequencing or SNP arrays
  license: MIT
  license_file: LICENSE
