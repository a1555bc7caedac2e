/** What threads waited for, and for each contended lock, who waited and who held it. */
import { tint } from "../charts/palette";
import type { Metric } from "../data/payload";
import { lockSums, type LockSum, type Party, waitSums, type WaitSum } from "../data/waits";
import { commandFor } from "../shell/command";
import type { Context, Screen } from "../shell/screen";
import { badge, card, missing, note, segments } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { counted, duration, ratio } from "../ui/format";
import { type Column, Table } from "../ui/table";
import { functionLink, openSource, shareCell, timeColumn, titled } from "./parts";

const LOCKS_IN_DETAIL = 6;

function waitsCard(context: Context, metric: Metric): HTMLElement {
  const { profile, selection, state, go } = context;
  const { waitKinds } = profile.payload;
  const { whole } = selection.sums(metric).weight;
  const columns: Column<WaitSum>[] = [
    {
      id: "name",
      title: "Function",
      value: (wait) => (wait.function ? profile.functionName(wait.function) : null),
      cell: (wait) => [
        wait.function ? functionLink(context, wait.function, wait.line) : span("", "Waiting for a core"),
        badge(waitKinds[wait.kind]),
        wait.object && span("ellipsis muted", wait.object),
        wait.idle && badge("idle", "It held nothing up: its threads had nothing to do meanwhile."),
      ],
    },
    { id: "kind", title: "", hidden: true, value: ({ kind }) => waitKinds[kind] },
    { id: "object", title: "", hidden: true, value: ({ object }) => object },
    timeColumn(context, "stall", "Held up", "Its share of the time in which no thread worked.", ({ stall }) => stall),
    timeColumn(context, "wait", "Wait", "Added up over all threads.", ({ time }) => time),
    {
      id: "wait_pct",
      title: "Wait %",
      kind: "wide",
      value: ({ time }) => 100 * ratio(time, whole),
      cell: ({ time, idle }) => shareCell(ratio(time, whole), null, tint(idle ? "grey" : "violet", 0.85)),
    },
    timeColumn(context, "longest", "Longest", "The longest single wait.", ({ longest }) => longest),
    { id: "threads", title: "Threads", tip: "How many threads waited here.", value: ({ threads }) => threads },
  ];
  const table = new Table({
    name: "Waits",
    columns,
    rows: waitSums(selection, metric),
    sort: state.sort,
    onSort: (sort) => go({ sort }),
    activate: (wait) => openSource(context, wait.function, wait.line),
    rowClass: ({ idle }) => (idle ? "noise" : ""),
    page: 10,
  });
  return card(titled("Waits", `${duration(whole)} in all; those that held the program up come first`), table.saveButton(), table.element);
}

function parties(context: Context, title: string, rows: Party[], hue: string): HTMLElement {
  const whole = rows.reduce((sum, { time }) => sum + time, 0);
  const tip = title === "Waiters" ? "How long it waited." : "How long it made others wait.";
  const columns: Column<Party>[] = [
    { id: "name", title, value: ({ id }) => context.profile.functionName(id), cell: ({ id, line }) => functionLink(context, id, line) },
    timeColumn(context, "wait", "Wait", tip, ({ time }) => time),
    { id: "wait_pct", title: "", kind: "wide", value: ({ time }) => (100 * time) / whole, cell: ({ time }) => shareCell(time / whole, null, tint(hue, 0.85)) },
  ];
  return new Table({ name: title, columns, rows, page: 4 }).element;
}

function lockDetail(context: Context, lock: LockSum): HTMLElement {
  const figures = [`${duration(lock.wait)} waited`, lock.waits !== null && counted(lock.waits, "time"), lock.longest !== null && `longest ${duration(lock.longest)}`];
  const holders = lock.holders.length > 0 ? parties(context, "Holders", lock.holders, "red") : note("To see who held it, record with --locks.");
  return div(
    "lock",
    div("lock-head", element("b", {}, lock.name), badge(lock.kind), span("muted", figures.filter(Boolean).join("  ·  "))),
    div("columns", parties(context, "Waiters", lock.waiters, "violet"), holders),
  );
}

function locksCard(context: Context): HTMLElement {
  const { profile, selection, state, go } = context;
  const locks = lockSums(selection);
  if (locks.length === 0) {
    const remedy = "Spinlocks, and the holders of any lock, are seen only by the agent.";
    return missing("No thread was seen to wait for a lock", remedy, "dwell record --locks -- CMD");
  }
  const foremost = (side: Party[]): string | null => (side.length > 0 ? profile.functionName(side[0].id) : null);
  const table = new Table<LockSum>({
    name: "Locks",
    rows: locks,
    columns: [
      { id: "name", title: "Lock", value: ({ name }) => name },
      { id: "kind", title: "Kind", kind: "text", value: ({ kind }) => kind },
      timeColumn(context, "wait", "Wait", "Added up over all threads.", ({ wait }) => wait),
      { id: "waits", title: "Waits", value: ({ waits }) => waits },
      { id: "waiter", title: "Main waiter", kind: "text", value: ({ waiters }) => foremost(waiters) },
      { id: "holder", title: "Main holder", kind: "text", value: ({ holders }) => foremost(holders) },
    ],
  });
  const modes = [{ value: "", label: `First ${LOCKS_IN_DETAIL}` }, { value: "all", label: `All ${locks.length}` }];
  const choice = locks.length > LOCKS_IN_DETAIL && segments("Locks", modes, state.mode, (mode) => go({ mode }));
  const body = state.mode === "all" ? table.element : locks.slice(0, LOCKS_IN_DETAIL).map((lock) => lockDetail(context, lock));
  return card("Locks", [choice, table.saveButton()], body);
}

function body(context: Context): Child {
  const metric = context.profile.metric("wait");
  if (!metric) return missing("Waits were not recorded", "A recording of dwell's own holds them, with no option needed.", "dwell record -- CMD");
  return [waitsCard(context, metric), locksCard(context)];
}

export const waits: Screen = {
  id: "waits",
  title: "Waits and locks",
  icon: "waits",
  hasData: ({ payload }) => payload.waits.length > 1 || payload.locks.length > 0,
  render: (context) => ({
    body: body(context),
    command: commandFor(context, ["report", "--view", "waits"], false),
    secondCommand: commandFor(context, ["report", "--view", "locks"], false),
  }),
};
