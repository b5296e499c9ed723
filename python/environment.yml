# What the Python package, the lake and their tests and linters use. scripts/python-env installs it.
name: perfvault-python
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python =3.11
  - pandas =3.0
  - pyarrow =25
  - python-duckdb =1.5
  - pyspark =4.1
  - openjdk =17
  # To install, test and lint.
  - pip
  - setuptools >=77
  - polars
  - psutil
  - pytest =9
  - nbclient =0.11
  - ipykernel =7
  - mypy =2.3
  - pandas-stubs =3.0
  - ruff =0.16
