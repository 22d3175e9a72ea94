# The peers that the benchmark measures. docs/performance.md says how to use this file.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - numpy>=2
  - scipy
  - sparse
  - pandas
  - scikit-learn
  - python-duckdb
  - libadbc-driver-sqlite
  - pyarrow
  - xgboost=*=cpu*
  - lightgbm=*=cpu*
