//! What the engine promises to actions, shown with a small one of its own.

use std::sync::atomic::AtomicBool;

use ousast::internals::{
    self, Action, Built, Code, Digest, Done, Error, Exit, Graph, Key, Observer, Outcome, Registered, Request,
    Result, Source, State, Step,
};

use super::*;

/// Makes a unit of each word of the file `words`. Some words make it end badly.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Shout {}

impl Action for Shout {
    const NAME: &'static str = "shout";
    const CODE: Code = Code::ALL;
    type Observed = String;

    fn observe(&self, step: &Step, key: &mut Key) -> Result<String> {
        let words = fs::read_to_string(step.project.root.join("words")).unwrap();
        key.add("the words changed", &words);
        Ok(words)
    }

    fn run(&self, step: &Step, words: String) -> Result<Outcome> {
        for word in words.split(' ') {
            assert_ne!(word, "panic");
            let key = Digest::of(word);
            let is_known = step.units().load(&[key])[0].is_some();
            step.units().store(key, word.to_uppercase().into());
            step.units().count((!is_known).into(), is_known.into());
        }
        step.write("count", words.split(' ').count().to_string())?;
        Ok(if words.ends_with("more") { Outcome::Unfinished("there is more".into()) } else { Outcome::Done })
    }
}

struct Deaf;

impl Observer for Deaf {
    fn finished(&self, _: &Graph, _: &Done, _: &[u8], _: Option<&Error>) {}
}

const GRAPH: &str =
    "shout: {uses: shout}\nafter: {needs: [shout], outputs: [out], run: 'cp ${{ needs.shout }}/count out'}";

fn build(w: &Workspace, words: &str, force: bool) -> Built {
    w.write("words", words);
    let request = Request {
        source: &Source::File(w.path("loop.yaml")),
        sets: &[],
        targets: None,
        actions: &[Registered::of::<Shout>()],
        jobs: 2,
        keep_going: false,
        dry_run: false,
        estimate: false,
        force,
        sandbox: false,
        cache_dir: &w.cache,
        cache_limit: None,
        team: None,
        interrupt: &AtomicBool::new(false),
        observer: &Deaf,
    };
    // Outputs are read, for the memory store and the report, before any other build may replace them.
    let is_locked = |_: &Built| fs::File::open(w.path(".ousast/lock")).unwrap().try_lock().is_err();
    let (built, was_locked) = internals::build_and(&request, is_locked).unwrap();
    assert!(was_locked);
    built
}

/// Both nodes' states, and the action's computed and reused units.
fn summary(built: &Built) -> (State, State, usize, usize) {
    (built.state(0), built.state(1), built.row(0).units.computed, built.row(0).units.reused)
}

#[test]
fn a_change_costs_its_own_units_and_stops_at_an_unchanged_output() {
    let w = project(GRAPH, &[]);
    assert_eq!(summary(&build(&w, "a b a", false)), (State::Ran, State::Ran, 2, 1));
    assert_eq!(summary(&build(&w, "a b a", false)), (State::Fresh, State::Fresh, 0, 0));
    let built = build(&w, "a b c", false);
    assert_eq!(summary(&built), (State::Ran, State::Fresh, 1, 2));
    assert_eq!(built.row(0).reason.unwrap(), "the words changed");
    assert_eq!(summary(&build(&w, "a b a", false)), (State::Restored, State::Fresh, 0, 0));
    assert_eq!(summary(&build(&w, "a b a", true)), (State::Ran, State::Ran, 2, 1));
}

#[test]
fn an_unfinished_action_feeds_its_dependents_and_runs_again() {
    let w = project(GRAPH, &[]);
    assert_eq!(summary(&build(&w, "a more", false)), (State::Unfinished, State::Ran, 2, 0));
    let again = build(&w, "a more", false);
    assert_eq!((again.exit, summary(&again)), (Exit::Unfinished, (State::Unfinished, State::Fresh, 0, 2)));
}

#[test]
fn an_action_that_panics_fails_its_node_and_keeps_its_units() {
    let w = project(GRAPH, &[]);
    assert_eq!(summary(&build(&w, "a panic", false)), (State::Failed, State::Skipped, 1, 0));
    assert_eq!(summary(&build(&w, "a b", false)), (State::Ran, State::Ran, 1, 1));
}
