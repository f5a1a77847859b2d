# Prometheus alert rules for sfmirror. They assume that its scrape job is named "sfmirror".
groups:
  - name: sfmirror
    rules:
      - alert: SfmirrorDown
        expr: up{job="sfmirror"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: sfmirror on {{ $labels.instance }} is not running
          description: See its log. The org keeps events for three days; after that, catching up costs API calls.

      - alert: SfmirrorUnhealthy
        expr: sfmirror_healthy == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The stream is stalled, or the target is down
          description: /healthz on {{ $labels.instance }} gives the reason.

      # The codes that are left out have rules of their own here.
      - alert: SfmirrorProblem
        expr: sfmirror_problems{code!~"target_down|object_failed|rejected"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The mirror has the problem {{ $labels.code }} {{ $labels.object }}"
          description: http://{{ $labels.instance }}/ and sfmirror status give the cause and the fix.

      - alert: SfmirrorWarning
        expr: >
          count without (object) (sfmirror_warnings{code=~"blocked|writer_silent|object_error|status_unreadable"})
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The warning {{ $labels.code }} has stood for an hour"
          description: http://{{ $labels.instance }}/ and sfmirror status give the cause and the fix.

      - alert: SfmirrorNoWriter
        expr: min by (job) (sfmirror_standby) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Only standbys answer
          description: sfmirror status names who holds the lock. With several mirrors, group by a label for each.

      - alert: SfmirrorLagging
        expr: sfmirror_lag_seconds > 900
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The mirror is {{ $value | humanizeDuration }} behind
          description: sfmirror status shows which object is slowest.

      - alert: SfmirrorObjectFailed
        expr: sfmirror_object_state{state="failed"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.object }} has failed"
          description: sfmirror status gives the cause and the fix.

      - alert: SfmirrorRejections
        expr: sfmirror_rejections_unresolved > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} events or rows could not be stored"
          description: _sfmirror_rejected gives the reason for each.

      - alert: SfmirrorNotStreaming
        expr: sfmirror_state{state=~"paused|polling"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The mirror has been {{ $labels.state }} for an hour
          description: An allowance may be spent. Drop this rule for a mirror that polls every object.

      - alert: SfmirrorStreamDeaf
        expr: >
          increase(sfmirror_object_audit_finds_total[2h]) >= 3
          and sum without (type) (increase(sfmirror_object_events_total[2h])) == 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.object }} is changing, but no events arrive"
          description: Run sfmirror check. The object may have left the channel, or the user may have lost View All.

      - alert: SfmirrorRepairsStuck
        expr: min_over_time(sfmirror_repairs_queued[1h]) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The repair queue has not been empty for an hour
          description: Reads wait while the org's API calls are under api_reserve.

      - alert: SfmirrorAllowanceLow
        expr: sfmirror_allowance_used / sfmirror_allowance_max > 0.75
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The org has used {{ $value | humanizePercentage }} of its daily {{ $labels.allowance }} allowance
          description: At the reserve, sfmirror stops reading or streaming until the allowance returns.
