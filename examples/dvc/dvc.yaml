stages:
  train:
    # SOURCE_DATE_EPOCH fixes the timestamps, which are all that would differ between two runs.
    cmd: SOURCE_DATE_EPOCH=0 firesteel run train.py flights.parquet ${trees} ${seed}
    deps:
      - train.py
      - flights.parquet
    outs:
      - model
    metrics:
      - metrics.json:
          cache: false
