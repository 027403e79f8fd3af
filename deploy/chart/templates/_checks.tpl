{{/*
The names of the checks that are on, separated by commas. Takes the values.

node-address follows pod-ip unless it is set.
*/}}
{{- define "nodemend.checks" -}}
{{- $switches := deepCopy .checks }}
{{- if not (hasKey $switches "node-address") }}
{{- $_ := set $switches "node-address" (get $switches "pod-ip") }}
{{- end }}
{{- $checks := list }}
{{- range $check, $on := $switches }}
{{- if $on }}{{ $checks = append $checks $check }}{{ end }}
{{- end }}
{{- if not $checks }}{{ fail "checks: turn at least one on" }}{{ end }}
{{- join "," $checks }}
{{- end }}
