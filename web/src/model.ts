// What the server answers. Times are in milliseconds since 1970.

export interface Fault {
  error_class: string;
  message: string;
  hint?: string;
  file?: string;
  line?: number;
  column?: number;
  source?: { line: number; text: string }[];
}

export interface Tally {
  name: string;
  status: string;
  rows: number;
  dropped: number;
}

export interface Selection {
  full_refresh?: boolean;
  refresh_selection?: string[];
  full_refresh_selection?: string[];
}

export interface Update extends Selection {
  update_id: string;
  state: string;
  cause?: string;
  creation_time: number;
  end_time?: number;
  rows: number;
  dropped: number;
  error?: string;
}

export interface WholeUpdate extends Update {
  errors: Fault[];
  flows: Tally[];
}

export interface Schedule {
  job: string;
  quartz_cron_expression?: string;
  timezone_id?: string;
  period_seconds?: number;
}

export interface Pipeline {
  pipeline_id: string;
  name: string;
  state: "IDLE" | "RUNNING" | "STOPPING" | "RECOVERING";
  hosted: boolean;
  can_run: boolean;
  latest_updates: Update[];
  spec?: { continuous: boolean };
  schedules?: Schedule[];
  deployment?: { number: number; time: number };
}

export interface Flow extends Tally {
  inputs: string[];
  views: string[];
}

export interface Dataset<F extends Flow = Flow> {
  name: string;
  type: string;
  comment: string;
  table_rows?: number | null;
  flows: F[];
}

export interface Expectation {
  name: string;
  dataset: string;
  passed_records: number;
  failed_records: number;
}

export interface Commit {
  time: number;
  rows: number;
  dropped: number;
  expectations: Expectation[];
}

export interface Epoch {
  time: number;
  input_rows: number;
  duration_ms: number;
  backlog: Partial<Record<"records" | "files" | "bytes" | "versions", number>>;
  state?: { rows: number; bytes: number };
  latency_ms?: Record<string, number>;
}

export interface Plan {
  time: number;
  maintenance_type: string;
  incrementalization_issues?: { issue_type: string; description: string }[];
}

export interface ColumnOf {
  dataset: string;
  column: string;
}

export interface WholeFlow extends Flow {
  update_id: string;
  lineage: Record<string, ColumnOf[]>;
  commits: Commit[];
  epochs: Epoch[];
  plans: Plan[];
  error?: Fault;
}

export interface WholeDataset extends Dataset<WholeFlow> {
  columns: { name: string; data_type: string; comment?: string }[];
  schema_changes: { time: number; changes: string[] }[];
  readers: (ColumnOf & { of: string })[];
  table?: {
    sql: string;
    version: number;
    files: number;
    bytes: number;
    private: boolean;
    quarantine: boolean;
  };
}

export interface Result {
  columns?: { name: string; data_type: string; numeric: boolean }[];
  rows?: (string | null)[][];
  truncated?: boolean;
  warnings?: string[];
}

export interface Stream {
  name: string;
  source_config: { kafka_stream_config?: { subscription_mode: Record<string, string> } };
  ingestion_config: { ingestion_destination: { delta_table_name: string } };
  status: {
    state: string;
    records: number;
    cpu_seconds: number;
    error?: string;
    backfill?: string;
  };
}
