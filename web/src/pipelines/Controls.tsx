import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { call, faultOf, PIPELINES } from "../api";
import { once } from "../clicks";
import type { Fault, Pipeline, Selection } from "../model";
import { FaultBox } from "../parts/FaultBox";
import { pollNow } from "../poll";

interface Props {
  pipeline: Pipeline;
  /** The one dataset that the buttons are for, if they are not for all. */
  dataset?: string;
}

export function Controls({ pipeline, dataset }: Props): VNode | null {
  const question = useRef<HTMLDialogElement>(null);
  const [fault, setFault] = useState<Fault>();
  if (!pipeline.can_run) return null;

  const post = (action: string, body: object): void => {
    setFault(undefined);
    call(`${PIPELINES}/${pipeline.pipeline_id}/${action}`, body).then(pollNow, (error) =>
      setFault(faultOf(error)),
    );
  };
  const start = (selection: Selection): void =>
    post("updates", { ...selection, cause: "USER_ACTION" });
  const refreshInFull = (): void => {
    question.current?.close();
    start(dataset ? { full_refresh_selection: [dataset] } : { full_refresh: true });
  };
  const isBusy = pipeline.state === "RUNNING" || pipeline.state === "STOPPING";
  const whenBusy = { disabled: isBusy, title: isBusy ? "An update is running" : undefined };
  // Start and Stop are one button, which so keeps the focus.
  const stops = pipeline.state !== "IDLE";
  return (
    <div class="row controls">
      {dataset ? (
        <button {...whenBusy} onClick={once(() => start({ refresh_selection: [dataset] }))}>
          Refresh table
        </button>
      ) : (
        <button class="primary" onClick={once(() => (stops ? post("stop", {}) : start({})))}>
          {stops ? "Stop" : "Start"}
        </button>
      )}
      {!dataset && pipeline.state === "RECOVERING" && (
        <button onClick={() => start({})}>Retry now</button>
      )}
      <button {...whenBusy} onClick={() => question.current?.showModal()}>
        {dataset ? "Full refresh of table…" : "Full refresh…"}
      </button>
      {fault && <FaultBox fault={fault} />}
      <dialog ref={question} aria-label="Full refresh">
        <h2>Rebuild {dataset ?? `all tables of ${pipeline.name}`} from the start?</h2>
        <p>
          A full refresh empties a table first. Rows that the sources no longer hold will not come
          back.
        </p>
        <div class="row">
          <button onClick={() => question.current?.close()}>Cancel</button>
          <button class="danger" onClick={refreshInFull}>
            Empty and rebuild
          </button>
        </div>
      </dialog>
    </div>
  );
}
