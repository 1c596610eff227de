// The JSON that the Rust in the folder above writes. Events go by their numbers, from 1.

/** Each value, with the number of the event from which it held. */
type Track<T> = [number, T][];
/** An index into `Story.texts`. */
type Said = number;
/** Each line, with the versions in which it came and went, by turns. */
type Weave<L> = [L, number[]][];
type Rail = ([status: string, confidence: number | null] | null)[];

interface Plan {
  name: string;
  workflow: string;
  updated: string;
  events: number;
  lanes: string[];
  standing: Standing;
  rail: Rail;
  open: number;
  critical: number;
  damage: string[];
  attention: { title: string; grave: boolean; count: number; items: [number, string][] }[];
  story: Story | null;
}

interface Standing {
  state: string;
  stage: number | null;
  revision: number;
  regressions: number;
  budget: number;
  path: string | null;
  about: string | null;
}

interface Story {
  events: Happening[];
  standing: Track<Standing>;
  rail: Track<Rail>;
  wait: Track<{ what: string; notes?: string[]; options?: string[][]; findings?: number[] }>;
  endings: [n: number, stage: number, status: string, confidence: number | null][];
  regressions: [n: number, from: number, to: number][];
  forks: [n: number, name: string][];
  findings: Row[];
  decisions: Row[];
  documents: Doc[];
  units: Unit[];
  conflicts: Track<[file: Said, units: Said[]][]>;
  texts: string[];
}

interface Happening {
  id: string;
  at: string | null;
  by: Said;
  lines: Said[][];
  mark?: "fork" | "import" | "finding" | "decision" | "move";
  because?: number[];
  parents?: number[];
  void?: string;
}

/** A finding or a decision. */
interface Row {
  label: string | null;
  text: Said;
  stage: string | null;
  status: Track<string | null>;
  about: number[];
  severity?: string;
  alias?: Said;
  topic?: Said;
  reason?: Said;
  rejected?: Said[];
}

interface Doc {
  name: Said;
  versions: Version[];
  current: Track<number | null>;
  html: Weave<Said>;
  source: Weave<[section: Said, line: Said]>;
}

interface Version {
  n: number;
  revision: number;
  base: number | null;
  sections: [title: Said, author: number][];
  why: Said;
  findings: string[];
  withheld: boolean;
}

interface Unit {
  id: Said;
  shape: Track<Shape | null>;
  progress: Track<[status: string, holder: Said | null] | null>;
}

interface Shape {
  description: Said;
  files: Said[];
  deps: Said[];
  batch: number;
  critical: boolean;
}

/** A plan, as of event `n`. */
interface Moment {
  plan: Plan;
  story: Story;
  n: number;
  /** An event that the address names and the plan lacks. */
  missing: string;
  text: (said: Said) => string;
}

type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | null | undefined>;
