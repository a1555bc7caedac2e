/** What a screen is given, and what it gives back. */
import type { Metric } from "../data/payload";
import type { Profile } from "../data/profile";
import type { Selection } from "../data/selection";
import type { Child } from "../ui/dom";
import type { IconName } from "../ui/icons";
import type { State } from "./state";

export interface Context {
  profile: Profile;
  state: State;
  selection: Selection;
  metric: Metric;
  /** Changes the state and redraws. Back undoes it. */
  go: (change: Partial<State>) => void;
  /** The same without a step in the history, for changes as small as a typed letter. */
  adjust: (change: Partial<State>) => void;
}

export interface Page {
  body: Child;
  /** The words of the command that gives the same data, after "dwell". */
  command: string[];
  /** And of one for the rest, where the screen has two parts. */
  secondCommand?: string[];
  /** Called once the body is on the page. */
  shown?: () => void;
}

export interface Screen {
  id: string;
  title: string;
  icon: IconName;
  /** Without data a screen still opens, and says how to collect some. */
  hasData?: (profile: Profile) => boolean;
  render: (context: Context) => Page;
}
