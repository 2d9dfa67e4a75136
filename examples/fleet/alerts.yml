# Prometheus alerting rules for the metrics of `gpuvet check`.
groups:
  - name: gpuvet
    rules:
      - alert: AcceleratorsUnhealthy
        expr: gpuvet_check_status > 0
        for: 10m
        annotations:
          summary: "gpuvet check gives status {{ $value }} on {{ $labels.instance }}"
      - alert: AcceleratorCheckStale
        expr: time() - gpuvet_check_timestamp_seconds > 1800
        annotations:
          summary: "gpuvet check has not finished for 30 minutes on {{ $labels.instance }}"
