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
  branch: string | null;
  read_at: string | null;
  is_list: boolean;
  lanes: string[];
  standing: Standing;
  rail: Rail;
  open: number;
  critical: number;
  units: number;
  done: number;
  failed: number;
  damage: string[];
  attention: Concern[];
  story: Story | null;
}

interface Concern {
  title: string;
  meaning?: string;
  grave: boolean;
  count: number;
  items: [number, string][];
}

interface Standing {
  state: string;
  stage: number | null;
  executing: boolean;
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
  work: {
    units: { id: Said; shape: Track<Shape | null>; progress: Track<Progress | null> }[];
    conflicts: Track<Conflict[]>;
    sharing: Track<[unit: Said, file: Said, owner: Said][]>;
    problem: Track<Said | null>;
    elsewhere: [unit: Said, Progress][];
  };
  code: { deliveries: Delivery[]; unasked: Deed[]; scopes: Scope[] };
  criteria: Track<Criterion[]>;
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

interface Shape {
  place: number;
  label?: Said;
  description: Said;
  files: Said[];
  deps: Said[];
  check?: Said;
  batch: number;
  critical: boolean;
}

interface Progress {
  status: string;
  worker?: Said;
  since?: string;
  commit?: Said;
  remark?: Said;
  branch?: Said;
}

interface Criterion {
  text: Said;
  result: [attainment: string, evidence: Said] | null;
}

type Conflict = [file: Said, units: Said[]];
type CheckRun = [command: Said, failure: Said | null];

interface Delivery {
  n: number;
  unit: Said | null;
  check: CheckRun | null;
  files?: FileRow[];
  unlisted?: number;
  missing?: Said[];
  nothing?: boolean;
}

interface FileRow {
  path: Said;
  action: "create" | "modify" | "delete" | null;
  added: number;
  outside?: boolean;
}

/** Something that an agent did without asking. */
interface Deed {
  n: number;
  deed: Said;
  finding: string | null;
  reason: Said | null;
}

/** The code that a decision bears on. */
interface Scope {
  label: string;
  general: boolean;
  units: Said[];
  files: Said[];
}

// The rest is what the script itself makes.

/** A plan, as of event `n`. */
interface Moment {
  plan: Plan;
  story: Story;
  n: number;
  units: Unit[];
  text: (said: Said) => string;
}

/** A unit, as of some event. */
interface Unit extends Shape, Progress {
  id: Said;
  /** What the plan's file calls it. */
  name: string;
  /** Its status, or else `ready`, `held_back`, `stalled` or `unmerged`. */
  state: string;
  /** For how many milliseconds its holder has recorded nothing. */
  silence: number;
  /** The units that it depends on and that are not done, if it is pending. */
  awaits: Unit[];
  /** The number of the event that marked it as failed, if it is failed on this branch. */
  failedAt?: number;
  /** A file of its own that a running unit is changing. */
  shares?: { file: Said; owner: Unit };
}

/** All that one unit's work has come to. */
interface Built {
  files: Map<Said, FileRow>;
  missing: Said[];
  nothing: boolean;
  check: CheckRun | null;
}

interface ChangedFile extends FileRow {
  deliveries: Delivery[];
}

/** What the parts of the timeline are drawn in. */
interface Frame {
  story: Story;
  /** The indexes of the lanes that are drawn. */
  lanes: number[];
  x: (n: number) => number;
  y: (lane: number) => number;
  left: number;
  right: number;
}

/** Where the reader was, as an entry of the browser's history keeps it. */
interface Place {
  top: number;
  unfolded: string[];
  lengths: [string, number][];
  /** The address of the link that had the focus. */
  link: string | null;
}

/** What a live page finds in its file: its time in milliseconds, and the plans if they are newer. */
interface Look {
  touched: number;
  data?: string;
}

type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | null | undefined>;
