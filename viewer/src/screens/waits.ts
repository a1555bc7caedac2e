/** What threads waited for, and for each contended lock, who waited and who held it. */

import { tint } from "../charts/palette";
import type { Result, RowStyle } from "../engine/result";
import type { Context, Screen } from "../shell/screen";
import { badge, card, missing, note, segments } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { counted, duration } from "../ui/format";
import { later } from "../ui/pending";
import { type Column, Table } from "../ui/table";
import { filtersLeaveNo, functionLink, notesOf, openSource, shareCell, shareOf, timeColumn, tipForLong, titled } from "./parts";
import { resultTable, sorting, sortOption } from "./result_table";

const LOCKS_IN_DETAIL = 6;

interface Wait {
  name: string | null;
  line: number | null;
  _for: string | null;
}

interface Party {
  name: string;
  wait_us: number;
}

interface Lock {
  name: string;
  kind: string;
  wait_us: number;
  waits: number | null;
  longest_us: number | null;
  waiters: Party[];
  holders: Party[] | null;
}

function waitsCard(context: Context, waits: Result<Wait>): HTMLElement {
  if (waits.rows.length === 0) return context.narrowed ? filtersLeaveNo(context, "waits") : missing("No thread waited", "Every thread ran for all of its life.");
  const columns = waits.columns.filter(({ key }) => key !== "_for").map((column) => (column.key === "longest_us" ? { ...column, title: "Longest" } : column.key.startsWith("_") ? { ...column, field: column.key } : column));
  const cells = { name: (wait: Wait & RowStyle): Child => [functionLink(context, wait.name ?? "", wait.line), span({ class: "ellipsis muted", tip: tipForLong(wait._for ?? "") }, wait._for && `for ${wait._for} `, wait.suffix)] };
  const table = resultTable(context, "Waits", { ...waits, columns }, { ...sorting(context), cells, activate: ({ name, line }) => openSource(context, name ?? "", line) });
  return card(titled("Waits", waits.title?.replace(/^Waits, /, "") ?? null), table.saveButton(), table.element, notesOf(waits));
}

function parties(context: Context, title: string, rows: Party[], lock: Lock, hue: string): HTMLElement {
  const tip = title === "Waiters" ? "How long it waited." : "How long it made others wait.";
  const columns: Column<Party>[] = [
    { id: "name", title, value: ({ name }) => name, cell: ({ name }) => functionLink(context, name) },
    timeColumn("wait", "Wait", tip, ({ wait_us }) => 1000 * wait_us),
    { id: "wait_pct", title: "", kind: "wide", value: () => null, cell: ({ wait_us }) => shareCell(shareOf(1000 * wait_us, lock.wait_us), tint(hue, 0.85)) },
  ];
  return new Table({ name: title, columns, rows, page: 4 }).element;
}

function lockDetail(context: Context, lock: Lock, notes: string[]): HTMLElement {
  const figures = [`${duration(lock.wait_us)} waited`, lock.waits !== null && counted(lock.waits, "time"), lock.longest_us !== null && `longest ${duration(lock.longest_us)}`];
  const none = lock.holders ? "No release that ended these waits was seen." : notes.join(" ");
  return div(
    "lock",
    div("lock-head", element("b", {}, lock.name), badge(lock.kind), span("muted", figures.filter(Boolean).join("  ·  "))),
    div("columns", parties(context, "Waiters", lock.waiters, lock, "violet"), lock.holders?.length ? parties(context, "Holders", lock.holders, lock, "red") : note(none)),
  );
}

async function locksCard(context: Context): Promise<Child> {
  const { profile, state, go } = context;
  const locks = await context.run<Lock>(context.command(["report", "--view", "locks"]));
  const { rows } = locks;
  if (rows.length === 0 && context.narrowed) return filtersLeaveNo(context, "waits for a lock");
  if (rows.length === 0 && profile.about.has.locks) return missing("No thread waited for a lock", "Every lock was free when it was asked for.");
  if (rows.length === 0) return missing("No thread was seen to wait for a lock", "Spinlocks, and the holders of any lock, are seen only by the agent.", "dwell record --locks -- CMD");
  const table = resultTable(context, "Locks", locks, { page: 40 });
  const modes = [{ value: "", label: `First ${LOCKS_IN_DETAIL}` }, { value: "all", label: `All ${rows.length}` }];
  const choice = rows.length > LOCKS_IN_DETAIL && segments("Locks", modes, state.mode, (mode) => go({ mode }));
  return card("Locks", [choice, table.saveButton()], state.mode === "all" ? table.element : rows.slice(0, LOCKS_IN_DETAIL).map((lock) => lockDetail(context, lock, locks.notes)));
}

async function render(context: Context): Promise<Child> {
  if (!context.profile.metric("wait")) return missing("Waits were not recorded", "A recording of dwell's own holds them, with no option needed.", "dwell record -- CMD");
  const waits = await context.runPaged<Wait>(context.command(["report", "--view", "waits"], sortOption(context)));
  return [waitsCard(context, waits), later(locksCard(context))];
}

export const waits: Screen = { id: "waits", title: "Waits and locks", icon: "waits", key: "7", hasData: (profile) => profile.metric("wait") !== undefined, render };
