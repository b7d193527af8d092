# Sends the log files of a pod's containers to the aggregator. Vector fills in the variables from its environment.
data_dir: '${DATA_DIR}'

sources:
  own:
    type: internal_logs
  lines:
    type: file
    include: ['${LOG_DIR}/*/*.stdout.log', '${LOG_DIR}/*/*.stderr.log']
  records:
    type: file
    include: ['${LOG_DIR}/*/*.log4j.xml']
    # A record's first line names only its logger. The second has its time, which tells a new file from the last one.
    fingerprint: { strategy: checksum, ignored_header_bytes: 0, lines: 2 }
    multiline:
      start_pattern: '^<log4j:event'
      condition_pattern: '^<log4j:event'
      mode: halt_before
      timeout_ms: 1000

transforms:
  own_wanted:
    type: filter
    inputs: [own]
    condition: |
      passing = {
        "trace": ["TRACE", "DEBUG", "INFO", "WARN", "ERROR"],
        "debug": ["DEBUG", "INFO", "WARN", "ERROR"],
        "info": ["INFO", "WARN", "ERROR"],
        "warn": ["WARN", "ERROR"],
        "error": ["ERROR"],
        "off": []
      }
      includes(passing.${VECTOR_FILE_LOG_LEVEL}, .metadata.level)
  own_events:
    type: remap
    inputs: [own_wanted]
    source: |
      .container = "vector"
      .level = .metadata.level
      .logger = .metadata.module_path
      del(.metadata)
      del(.pid)
  line_events:
    type: remap
    inputs: [lines]
    source: |
      .logger = "ROOT"
      .level = if ends_with(string!(.file), ".stderr.log") { "ERROR" } else { "INFO" }
  record_events:
    type: remap
    inputs: [records]
    source: |
      raw = string!(.message)
      wrapped = "<log xmlns:log4j=\"urn:log4j\">" + raw + "</log>"
      document = parse_xml(wrapped, parse_bool: false, parse_null: false, parse_number: false) ?? {}
      event = object(document.log.event) ?? {}
      errors = []

      milliseconds = to_int(event."@timestamp") ?? 0
      if milliseconds > 0 {
        .timestamp = from_unix_timestamp!(milliseconds, unit: "milliseconds")
      } else {
        errors = push(errors, "The record has no readable timestamp.")
      }

      .level = event."@level"
      if !includes(["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"], .level) {
        .level = "INFO"
        errors = push(errors, "The record has no known level.")
      }

      .logger = string(event."@logger") ?? ""
      if .logger == "" {
        errors = push(errors, "The record names no logger.")
      }

      message = string(event.message) ?? ""
      thrown = string(event.throwable) ?? ""
      if message == "" {
        errors = push(errors, "The record has no message, or is not well-formed XML.")
      } else if thrown == "" {
        .message = message
      } else {
        .message = message + "\n" + thrown
      }

      if length(errors) > 0 {
        .errors = errors
      }
  file_events:
    type: remap
    inputs: [line_events, record_events]
    source: |
      path = split(string!(.file), "/")
      .container = path[-2]
      .file = path[-1]
  events:
    type: remap
    inputs: [own_events, file_events]
    source: |
      del(.source_type)
      .pod = del(.host)
      .namespace = "${NAMESPACE}"
      .cluster = "${CLUSTER_NAME}"
      .role = "${ROLE_NAME}"
      .roleGroup = "${ROLE_GROUP_NAME}"

sinks:
  aggregator:
    type: vector
    inputs: [events]
    address: '${VECTOR_AGGREGATOR_ADDRESS}'
