// The plan of `examples/`, taken through a regression and an amendment into its execution.

import { join } from "node:path";
import { SOURCE } from "../project.js";

export const SPEC_FILE = ".claude/plans/export/spec.md";

/** @param {import("../project.js").Project} project */
export async function example(project) {
  const planlog = project.planlog.bind(project);
  const append = (/** @type {string} */ text) =>
    project.write(SPEC_FILE, project.read(SPEC_FILE) + text);
  await project.commit();
  await project.reachChallenge();
  await planlog("verdict", join(SOURCE, "examples/verdict.md"));
  await planlog("answer", "regress");
  append("\n## Verification\nRows are deleted only after the file has been read back.\n");
  await planlog("save", "--fixes", "F1");
  await planlog("decide", "Export format", "--chosen", "CSV", "--reason", "Accounting reads it");
  await planlog("complete", "--confidence", "0.8");
  await planlog("finding", "add", "A second run exports the same rows", "--severity", "high");
  await planlog("complete", "--confidence", "0.7");
  await planlog(
    "finding",
    "add",
    "A failed batch leaves half of it deleted",
    "--severity",
    "critical",
  );
  await planlog("answer", "continue");
  await planlog("complete", "--confidence", "0.6");
  project.write(SPEC_FILE, project.read(SPEC_FILE).replace("a CSV file", "a UTF-8 CSV file"));
  await planlog("save", "--fixes", "F2");
  for (const stage of ["premortem", "review", "test"]) {
    await planlog("skip", stage, "--reason", "This is only an example");
  }
  await planlog("unit", "claim", "W1", "--actor", "agent:first");
  const age = ["--chosen", "Seven years", "--reason", "Tax law asks for that"];
  await planlog("decide", "Age of an old order", ...age, "--actor", "agent:first");
  project.write("src/orders.rs", "const KEPT_YEARS: u32 = 7;\n");
  await planlog("unit", "done", "W1", "--actor", "agent:first");
  await planlog("unit", "claim", "W2", "--actor", "agent:second");
}

export const LIST_FILE = ".claude/plans/limits/plan.md";

/** A checklist that has grown by a task, with three of its five done. @param {import("../project.js").Project} project */
export async function checklist(project) {
  const tasks = [
    "Read the login code",
    "Count attempts in `src/limit.rs`",
    "Refuse the sixth attempt",
    "Load-test it",
  ];
  const lines = tasks.map((task, index) => `${index + 1}. [ ] ${task}\n`);
  project.write("../list.md", `# Limit login attempts\n\n${lines.join("")}`);
  await project.planlog("new", "limits", "--from", "../list.md");
  await project.planlog("unit", "done", "1", "-p", "limits");
  project.write("src/limit.rs", "struct Attempts(u8);\n");
  await project.planlog("unit", "done", "2", "-p", "limits");
  project.write(LIST_FILE, `${project.read(LIST_FILE)}5. [ ] Tell support\n`);
  await project.planlog("save", "-p", "limits");
  await project.planlog("unit", "done", "3", "-p", "limits");
}
