//! The law: whatever has happened, a build leaves what a clean one would, and runs no step that it need not.
//!
//! A model of the graph predicts every output, and which steps have inputs that were never built before.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const SOURCES: usize = 3;
const STEPS: usize = 6;

#[derive(Clone, Debug)]
struct Step {
    present: bool,
    /// Bit `n` is source `n`, and the steps before this one follow the sources.
    reads: u16,
    /// It keeps only this much of what it reads, which cuts rebuilds short.
    keeps: usize,
    /// Its output is a folder.
    folder: bool,
    fails: bool,
}

#[derive(Clone, Debug)]
enum Event {
    /// There are few values, so many edits are reverts.
    Edit(usize, u8),
    Redefine(usize, Step),
    DeleteOutput(usize),
    EditOutput(usize),
    Damage {
        cache: bool,
        at: prop::sample::Index,
        truncate: bool,
    },
    Ask,
    Clean,
    BuildOne(usize),
}

fn step() -> impl Strategy<Value = Step> {
    let rare = || prop::bool::weighted(0.12);
    (rare(), any::<u16>(), prop::sample::select(vec![1, 2, 99]), rare(), rare()).prop_map(
        |(absent, reads, keeps, folder, fails)| Step { present: !absent, reads, keeps, folder, fails },
    )
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        5 => (0..SOURCES, 0..3u8).prop_map(|(source, value)| Event::Edit(source, value)),
        3 => (0..STEPS, step()).prop_map(|(index, step)| Event::Redefine(index, step)),
        1 => (0..STEPS).prop_map(Event::DeleteOutput),
        1 => (0..STEPS).prop_map(Event::EditOutput),
        1 => any::<(bool, prop::sample::Index, bool)>().prop_map(|(cache, at, truncate)| Event::Damage { cache, at, truncate }),
        1 => Just(Event::Ask),
        1 => Just(Event::Clean),
        1 => (0..STEPS).prop_map(Event::BuildOne),
    ]
}

struct Model {
    workspace: Workspace,
    steps: Vec<Step>,
    /// Each step's definition and input, of which the cache must hold a result.
    cached: BTreeSet<String>,
    /// The same, for what is in place by step.
    in_place: BTreeMap<usize, String>,
}

impl Model {
    fn output(&self, index: usize) -> String {
        format!("out/{index}{}", if self.steps[index].folder { ".d/file" } else { "" })
    }

    /// Every step reads the source of its own number too, so that it has an input.
    fn inputs(&self, index: usize) -> Vec<String> {
        let reads = |bit: usize| self.steps[index].reads >> bit & 1 == 1;
        let sources = (0..SOURCES).filter(|&n| reads(n) || n == index % SOURCES).map(|n| format!("src/{n}"));
        let steps =
            (0..index).filter(|&n| reads(SOURCES + n) && self.steps[n].present).map(|n| self.output(n));
        steps.chain(sources).collect()
    }

    fn definition(&self, index: usize) -> String {
        let (Step { keeps, fails, .. }, output) = (&self.steps[index], self.output(index));
        let command = format!(
            "mkdir -p $(dirname {output}); cat ${{{{ inputs }}}} | head -c {keeps} > {output}; {}",
            !fails
        );
        format!(
            "s{index}: {{inputs: {:?}, outputs: [{}], run: '{command}'}}\n",
            self.inputs(index),
            output.trim_end_matches("/file")
        )
    }

    fn present(&self) -> impl Iterator<Item = usize> {
        (0..STEPS).filter(|&index| self.steps[index].present)
    }

    fn apply(&mut self, event: Event) {
        let w = &self.workspace;
        match event {
            Event::Edit(source, value) => w.write(&format!("src/{source}"), value.to_string()),
            Event::Redefine(index, step) => self.steps[index] = step,
            Event::DeleteOutput(index) | Event::EditOutput(index) if !w.exists(&self.output(index)) => {}
            Event::DeleteOutput(index) => {
                w.remove(&self.output(index));
                self.in_place.remove(&index);
            }
            Event::EditOutput(index) => {
                w.write(&self.output(index), "by hand");
                self.in_place.remove(&index);
            }
            Event::Damage { cache, at, truncate } => {
                let folder = if cache { w.cache.clone() } else { w.path(".ousast/state") };
                for (path, mut bytes) in snapshot(&folder).into_iter().filter(|file| !file.1.is_empty()) {
                    let at = at.index(bytes.len());
                    bytes[at] ^= 0x55;
                    bytes.truncate(if truncate { at } else { usize::MAX });
                    fs::write(folder.join(path), bytes).unwrap();
                }
                if cache { self.cached.clear() } else { self.in_place.clear() }
            }
            Event::Ask => _ = w.run("build -n"),
            Event::Clean => {
                w.run("clean").exits(0);
                self.in_place.clear();
            }
            Event::BuildOne(index) if self.steps[index].present => return self.build(&format!("s{index}")),
            Event::BuildOne(_) => {}
        }
        self.workspace.targets(&self.present().map(|index| self.definition(index)).collect::<String>());
    }

    fn build(&mut self, target: &str) {
        let run = self.workspace.run(&format!("build --json -k -j3 {target}"));
        let states: BTreeMap<_, _> = ["ran", "fresh", "restored", "failed", "skipped"]
            .iter()
            .flat_map(|state| run.in_state(state).into_iter().map(move |name| (name, *state)))
            .collect();
        assert_eq!(run.code, Some(states.values().any(|state| *state == "failed").into()), "{}", run.stderr);
        assert!(!target.is_empty() || states.len() == self.present().count());

        let mut files: BTreeMap<_, _> = (0..SOURCES)
            .map(|n| format!("src/{n}"))
            .map(|path| (path.clone(), self.workspace.read(&path)))
            .collect();
        for (index, state) in (0..STEPS).filter_map(|index| Some((index, *states.get(&format!("s{index}"))?)))
        {
            let read: Option<Vec<_>> =
                self.inputs(index).iter().map(|path| files.get(path).cloned()).collect();
            let Some(read) = read.filter(|_| !self.steps[index].fails) else {
                assert!(["failed", "skipped"].contains(&state), "s{index} is {state}");
                self.in_place.remove(&index);
                continue;
            };
            let expected: String = read.concat().chars().take(self.steps[index].keeps).collect();
            assert_eq!(self.workspace.read(&self.output(index)), expected, "s{index} is {state}");
            files.insert(self.output(index), expected);

            let key = format!("{}{read:?}", self.definition(index));
            assert!(
                state == "fresh" || self.in_place.get(&index) != Some(&key),
                "s{index} was in place, and is {state}"
            );
            assert!(state != "ran" || !self.cached.contains(&key), "s{index} ran again");
            self.cached.extend((state == "ran").then(|| key.clone()));
            self.in_place.insert(index, key);
        }
        // Pruning and lost state both clear what an absent or redefined step had in place.
        let kept: Vec<_> = self.present().map(|index| self.definition(index)).collect();
        self.in_place.retain(|_, key| kept.iter().any(|definition| key.starts_with(definition)));
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 100, ..cases(16) })]

    #[test]
    fn any_history_ends_as_a_clean_build_would(
        steps in prop::collection::vec(step(), STEPS),
        history in prop::collection::vec(prop::collection::vec(event(), 0..3), 10),
    ) {
        let workspace = Workspace::with(&[("src/0", "0"), ("src/1", "0"), ("src/2", "0")]);
        let mut model = Model { workspace, steps, cached: BTreeSet::new(), in_place: BTreeMap::new() };
        model.apply(Event::Edit(0, 0));
        let lost_state = history.iter().flatten().any(|event| matches!(event, Event::Damage { cache: false, .. }));
        for events in history {
            events.into_iter().for_each(|event| model.apply(event));
            model.build("");
        }

        let (w, clean) = (&model.workspace, model.workspace.twin(&["src/0", "src/1", "src/2"]));
        if clean.run("build -k --cache-dir ../own").code == Some(0) && !lost_state {
            let mut built = snapshot(&w.path("out"));
            built.retain(|_, bytes| bytes != b"by hand");
            prop_assert_eq!(built, snapshot(&clean.path("out")));
        }
    }
}

/// `PROPTEST_CASES` asks for a longer search.
fn cases(usual: u32) -> Config {
    if std::env::var_os("PROPTEST_CASES").is_some() { Config::default() } else { Config::with_cases(usual) }
}
