/** A reporter for `.ci/run`, which installs every program: there, a test that skips for want of one fails the run. */

/** These want public test data, root or a long run, or are skipped by LangGraph's own suite. */
const MAY_SKIP = /because TODO|without the vectors|two-users|more broken segments than a call can take/;

export default class NoSkips {
  onTestRunEnd(modules) {
    const skipped = modules
      .flatMap((module) => [...module.children.allTests('skipped')])
      .map((test) => `${test.module.relativeModuleId}: ${test.fullName}`)
      .filter((name) => !MAY_SKIP.test(name));
    for (const name of skipped) console.error(`Skipped, which CI does not allow: ${name}`);
    if (skipped.length > 0) process.exitCode = 1;
  }
}
