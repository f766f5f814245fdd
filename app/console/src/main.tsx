import { render, type JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { LoadPage } from "./load/load_page";
import { useRoute, type Route } from "./navigation";
import { NodesPage } from "./pages/nodes_page";
import { SegmentsPage } from "./pages/segments_page";
import { StreamsPage } from "./pages/streams_page";
import { TablesPage } from "./pages/tables_page";
import { TasksPage } from "./pages/tasks_page";
import { QueryPage } from "./query/query_page";
import { Icon, type IconName } from "./widgets/icon";
import "./style/base.css";
import "./style/widgets.css";
import "./style/query.css";
import "./style/results.css";
import "./style/load.css";

const pages: { name: string; title: string; icon: IconName }[] = [
  { name: "query", title: "Query", icon: "prompt" },
  { name: "load", title: "Load data", icon: "upload" },
  { name: "tables", title: "Tables", icon: "table" },
  { name: "segments", title: "Segments", icon: "layers" },
  { name: "tasks", title: "Tasks", icon: "check" },
  { name: "streams", title: "Streams", icon: "stream" },
  { name: "nodes", title: "Nodes", icon: "server" },
];

function ListPage({ route }: { route: Route }): JSX.Element | null {
  switch (route.page) {
    case "tables":
      return <TablesPage />;
    case "segments":
      return <SegmentsPage key={route.subject} table={route.subject} />;
    case "tasks":
      return <TasksPage />;
    case "streams":
      return <StreamsPage />;
    case "nodes":
      return <NodesPage />;
    default:
      return null;
  }
}

function Console(): JSX.Element {
  const route = useRoute();
  const current = pages.find((page) => page.name === route.page);
  const page = current?.name ?? "query";
  const [hasOpenedLoad, setHasOpenedLoad] = useState(false);
  useEffect(() => {
    document.title = current ? `${current.title} · Volley` : "Volley";
    if (current?.name === "load") setHasOpenedLoad(true);
  }, [current]);

  // Query and Load stay alive while hidden, so that looking elsewhere loses no work.
  return (
    <>
      <header class="masthead">
        <a class="brand" href="#query">
          <img src="console/icon.svg" alt="" />
          Volley
        </a>
        <nav>
          {pages.map(({ name, title, icon }) => (
            <a key={name} href={`#${name}`} aria-current={name === page ? "page" : undefined}>
              <Icon name={icon} />
              {title}
            </a>
          ))}
        </nav>
      </header>
      <main>
        <QueryPage isShown={page === "query"} />
        {hasOpenedLoad && <LoadPage isShown={page === "load"} />}
        <ListPage route={route} />
      </main>
    </>
  );
}

render(<Console />, document.body);
