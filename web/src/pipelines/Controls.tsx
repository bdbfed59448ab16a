import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { call, faultOf, PIPELINES } from "../api";
import { once } from "../clicks";
import type { Fault, Pipeline, Selection } from "../model";
import { FaultBox } from "../parts/FaultBox";
import { pollNow } from "../poll";
import { Confirmation } from "./Confirmation";

interface Props {
  pipeline: Pipeline;
  /** The one dataset that the buttons are for, if they are not for all. */
  dataset?: string;
}

export function Controls({ pipeline, dataset }: Props): VNode | null {
  const question = useRef<HTMLDialogElement>(null);
  const [fault, setFault] = useState<Fault>();
  const [started, setStarted] = useState<{ id: string; selection: Selection }>();
  if (!pipeline.can_run) return null;

  const path = `${PIPELINES}/${pipeline.pipeline_id}`;
  const post = <T,>(action: string, body: object, take?: (answer: T) => void): void => {
    setFault(undefined);
    call<T>(`${path}/${action}`, body)
      .then(take)
      .then(pollNow, (error) => setFault(faultOf(error)));
  };
  const start = (selection: Selection, confirmed = false): void =>
    post<{ update_id: string }>(
      "updates",
      { ...selection, confirmed, cause: "USER_ACTION" },
      ({ update_id }) => setStarted({ id: update_id, selection }),
    );
  const hasFailed = pipeline.latest_updates.some(
    ({ update_id, state }) => update_id === started?.id && state === "FAILED",
  );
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
      {started && hasFailed && (
        <Confirmation
          path={`${path}/updates/${started.id}`}
          answer={(agrees) => {
            setStarted(undefined);
            if (agrees) start(started.selection, true);
          }}
        />
      )}
      <dialog ref={question} aria-label="Full refresh">
        <h2>Rebuild {dataset ?? `all tables of ${pipeline.name}`} from the start?</h2>
        <p>
          A full refresh empties a table first. If a source no longer holds all its rows, you are
          asked again.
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
