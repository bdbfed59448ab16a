import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { faultOf, runInSession } from "./api";
import { once } from "./clicks";
import { duration } from "./format";
import type { Fault, Result } from "./model";
import { FaultBox } from "./parts/FaultBox";
import { ResultTable } from "./parts/ResultTable";

const DRAFT_KEY = "headrace-sql";

interface Outcome {
  result?: Result;
  fault?: Fault;
  millis?: number;
}

function withSource(fault: Fault, statement: string): Fault {
  const text = fault.line && !fault.file ? statement.split("\n")[fault.line - 1] : undefined;
  return fault.line && text ? { ...fault, source: [{ line: fault.line, text }] } : fault;
}

/** A statement that comes with the link is shown, and runs only when the user says so. */
export function SqlPage({ given }: { given?: string }): VNode {
  const [text, setText] = useState(given ?? sessionStorage.getItem(DRAFT_KEY) ?? "SHOW TABLES");
  const [outcome, setOutcome] = useState<Outcome>({});
  const [running, setRunning] = useState<AbortController>();
  const editor = useRef<HTMLTextAreaElement>(null);
  useEffect(() => editor.current?.focus(), []);
  useEffect(() => () => running?.abort(), [running]);

  const run = (): void => {
    const statement = editor.current?.value ?? "";
    if (running || !statement.trim()) return;
    const request = new AbortController();
    const start = performance.now();
    setRunning(request);
    setOutcome({});
    void runInSession(statement, request.signal)
      .then(
        (result) => setOutcome({ result, millis: Math.round(performance.now() - start) }),
        (error) => {
          if (!request.signal.aborted) setOutcome({ fault: withSource(faultOf(error), statement) });
        },
      )
      .finally(() => setRunning(undefined));
  };
  const edit = (value: string): void => {
    sessionStorage.setItem(DRAFT_KEY, value);
    setText(value);
  };
  const { result, fault, millis } = outcome;
  return (
    <main class="page">
      <h1>SQL</h1>
      <textarea
        ref={editor}
        aria-label="SQL statements"
        rows={5}
        spellcheck={false}
        value={text}
        onInput={(event) => edit(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) run();
        }}
      />
      <div class="row">
        <button
          class="primary"
          onClick={once(running ? () => running.abort() : run)}
          onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
        >
          {running ? "Cancel" : "Run"}
        </button>
        <span class="quiet" role="status">
          {running
            ? "Running…"
            : millis === undefined
              ? "Ctrl+Enter runs it. Of several statements, the last one's result is shown."
              : `Done in ${duration(millis)}`}
        </span>
      </div>
      {fault && <FaultBox fault={fault} />}
      {result?.warnings?.map((warning) => (
        <p class="warning" role="alert">
          Warning: {warning}
        </p>
      ))}
      {result?.columns && <ResultTable result={result} />}
    </main>
  );
}
