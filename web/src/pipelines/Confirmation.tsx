import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { WholeUpdate } from "../model";
import { usePoll } from "../poll";

interface Props {
  /** Of an update that has failed. */
  path: string;
  /** Gets whether the user agrees. */
  answer: (agrees: boolean) => void;
}

/** Asks the user, if the update was refused because it would lose rows or repeat them. */
export function Confirmation({ path, answer }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const errors = usePoll<{ update: WholeUpdate }>(path).value?.update.errors;
  const reason = errors?.find((fault) => fault.error_class.endsWith("_NOT_CONFIRMED"))?.message;
  useEffect(() => {
    if (reason) dialog.current?.showModal();
  }, [reason]);
  return (
    <dialog ref={dialog} aria-label="Confirmation" onCancel={() => answer(false)}>
      <h2>Nothing has been written yet</h2>
      <p>{reason}</p>
      <div class="row">
        <button onClick={() => answer(false)}>Leave the tables as they are</button>
        <button class="danger" onClick={() => answer(true)}>
          Go on anyway
        </button>
      </div>
    </dialog>
  );
}
