import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { PIPELINES } from "../api";
import { words } from "../format";
import type { Pipeline, WholeDataset } from "../model";
import { Loaded } from "../parts/Loaded";
import { Sample } from "../parts/Sample";
import { Tabs } from "../parts/Tabs";
import type { Naming } from "../pipelines/layout";
import { usePoll } from "../poll";
import { link, type Route } from "../route";
import { Columns } from "./Columns";
import { Overview } from "./Overview";
import { Performance } from "./Performance";
import { Quality } from "./Quality";

const TABS = {
  overview: "Overview",
  columns: "Columns",
  rows: "Rows",
  quality: "Quality",
  performance: "Performance",
};

interface Props {
  pipeline: Pipeline;
  name: string;
  route: Route;
  naming: Naming;
}

function Tab({ dataset, pipeline, route, naming }: Props & { dataset: WholeDataset }): VNode {
  switch (route.tab) {
    case "columns":
      return <Columns dataset={dataset} naming={naming} />;
    case "rows":
      if (dataset.table) return <Sample from={dataset.table.sql} />;
      return <p class="empty">The warehouse holds no rows of this dataset.</p>;
    case "quality":
      return <Quality dataset={dataset} naming={naming} />;
    case "performance":
      return <Performance dataset={dataset} naming={naming} />;
    default:
      return <Overview dataset={dataset} pipeline={pipeline} naming={naming} />;
  }
}

export function DatasetPanel(props: Props): VNode {
  const { pipeline, name, route, naming } = props;
  const polled = usePoll<WholeDataset>(
    `${PIPELINES}/${pipeline.pipeline_id}/dataset?name=${encodeURIComponent(name)}`,
  );
  const closed = link({ ...route, dataset: undefined });
  // The key must work as soon as the panel shows.
  useLayoutEffect(() => {
    const close = (event: KeyboardEvent): void => {
      if (event.key === "Escape" && !document.querySelector("dialog[open]")) location.hash = closed;
    };
    addEventListener("keydown", close);
    return () => removeEventListener("keydown", close);
  }, [closed]);
  return (
    <aside class="panel" aria-label="Dataset">
      <div class="row title">
        <div class="spring">
          <h2>{naming.shorten(name)}</h2>
          <div class="quiet">
            {polled.value && `${words(polled.value.type)} · `}
            {name}
          </div>
        </div>
        <a class="button" href={closed} title="Esc">
          Close
        </a>
      </div>
      <Tabs
        label="Views of the dataset"
        names={TABS}
        chosen={route.tab ?? "overview"}
        routeOf={(tab) => ({ ...route, tab })}
      />
      <div class="scrolls">
        <Loaded polled={polled}>{(dataset) => <Tab {...props} dataset={dataset} />}</Loaded>
      </div>
    </aside>
  );
}
