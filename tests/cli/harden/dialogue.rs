//! Questions come one at a time, and only a correction changes the draft.

use serde_json::{Value, json};

use super::{shop, start};
use crate::workspace::Workspace;

const DRAFT: &str =
    "\u{feff}# Orders — é\r\n\r\nUpdate  `shop/view.py`.\t\r\nIt calls `find_ordr()` and `load_all()`.";

fn answer(workspace: &Workspace, asked: &Value, flags: &str) -> Value {
    workspace.run(&format!("harden ../run --json --revision {} --answer {flags}", asked["revision"])).json()
}

#[test]
fn a_draft_is_reconciled_through_json_and_the_rest_stays_byte_for_byte() {
    let workspace = shop();
    start(&workspace, DRAFT, "");
    let asked = workspace.run("harden ../run --json").exits(3).json();
    assert_eq!(workspace.run("harden ../run --json").json(), asked);
    assert_eq!((&asked["open"], &asked["question"]["field"]), (&json!(3), &json!("specification")));
    assert_eq!(asked["question"]["recommendation"]["verified"], false);

    let asked = answer(&workspace, &asked, "correct");
    let kept = asked["question"]["id"].clone();
    let asked = answer(&workspace, &asked, "keep --text 'Another branch has it.'");
    let asked = answer(&workspace, &asked, "clarify --text 'I meant `show_order`.'");
    assert_eq!(asked["question"]["excerpt"], "load_all");
    assert_eq!(asked["question"]["recommendation"]["replacement"], "show_order");
    let done = answer(&workspace, &asked, "correct");

    assert_eq!(done["specification"], DRAFT.replace("view.py", "views.py").replace("load_all", "show_order"));
    assert_eq!(done["decisions"][0]["question"], kept);
    assert_eq!(workspace.run("harden ../run --json").exits(0).json(), done);
    assert_eq!(workspace.read("../draft.md"), DRAFT);
    assert!(!workspace.exists(".ousast"));
}

#[test]
fn at_a_terminal_a_correction_is_applied_only_once_it_is_confirmed() {
    let workspace = shop();
    start(&workspace, DRAFT, "");
    workspace.write("../keys", "c\nwrong.py\nn\nc\n\ny\nk\nIt is on a branch.\ny\nc\nshow_order\ny\n");
    let program = assert_cmd::cargo::cargo_bin!("ousast").display();
    let screen =
        workspace.sh(&format!("script -qec '{program} harden ../run > ../result.md' /dev/null < ../keys"));
    assert!(screen.contains("Unverified advice") && screen.contains("+ wrong.py"), "{screen}");
    let corrected = DRAFT.replace("view.py", "views.py").replace("load_all", "show_order");
    assert_eq!(
        workspace.read("../result.md"),
        corrected + "\r\n\r\n## Decisions\r\n\r\n- It is on a branch.\r\n"
    );
}

#[test]
fn a_plans_unknown_and_circular_dependencies_are_asked_by_task() {
    let markdown = "# Tasks\n\n- [ ] T3 Ship it (depends on T2, T9)\n- [ ] **T1**: Mend `shop/views.py` #12\n  \
                    - Depends on: T2\n- [x] T2 Test it (depends on T1)\n";
    let yaml = "tasks:\n- {key: T3, title: Ship it, depends_on: [T2, T9]}\n\
                - {key: T1, title: Mend `shop/views.py`, issue: 12, depends_on: [T2]}\n\
                - {key: T2, title: Test it, issue: null, depends_on: [T1]}\n";
    let workspace = shop();
    for (file, plan) in [("../plan.md", markdown), ("../plan.YML", yaml)] {
        workspace.write(file, plan);
        start(&workspace, "Tidy up.", &format!("--plan {file}"));
        let asked = workspace.run("harden ../run --json").exits(3).json();
        assert_eq!([&asked["question"]["kind"], &asked["question"]["task"]], ["unknown-dependency", "T3"]);
        let asked = answer(&workspace, &asked, "correct --text 'T2, T1'");
        assert_eq!([&asked["question"]["kind"], &asked["question"]["task"]], ["circular-dependency", "T1"]);
        let done = answer(&workspace, &asked, "correct");
        assert_eq!(done["dependencies"], json!({"T1": [], "T2": ["T1"], "T3": ["T1", "T2"]}));
        assert_eq!(done["tasks"][0], json!({"key": "T1", "title": "Mend `shop/views.py`", "issue": "#12"}));
        assert_eq!(done["tasks"][2], json!({"key": "T3", "title": "Ship it", "issue": null}));
    }
    workspace.write("../plan.md", "- [ ]\u{a0}T1 One\n- [ ] Two\n");
    workspace
        .run("harden new ../keyless --spec ../draft.md --plan ../plan.md")
        .exits(2)
        .says("line 2 has no key");
    workspace.write("../plan.md", "- T1 One\n- T1 Two\n");
    workspace
        .run("harden new ../twice --spec ../draft.md --plan ../plan.md")
        .exits(2)
        .says("two tasks have the key `T1`");
}

#[test]
fn no_task_or_issue_of_a_plan_is_lost_to_the_way_it_was_typed() {
    let workspace = shop();
    let markdown = "#\u{a0}Plan\n\n-\u{a0}[\u{a0}]\u{a0}T1\u{a0}Tidy #7\n";
    for (file, plan) in
        [("../plan.md", markdown), ("../plan.yaml", "tasks: [{key: T1, title: Tidy, issue: '7'}]")]
    {
        workspace.write(file, plan);
        start(&workspace, "Tidy up.", &format!("--plan {file}"));
        workspace.run("harden ../run").exits(0).says("- T1: Tidy (issue: #7)");
    }
    workspace.run("harden new ../run --refresh --spec ../draft.md").exits(2).says("--plan");
    workspace.write("../plan.yaml", "tasks:\n- key: T1\n  issue: #7\n");
    workspace.run("harden new ../other --spec ../draft.md --plan ../plan.yaml").exits(2).says("plan.yaml:3");
}

#[test]
fn a_failure_to_take_the_inventory_keeps_its_own_exit() {
    let workspace = shop();
    workspace.write("loop.yaml", "analysis: {rules: [rules.yaml]}");
    workspace.write("rules.yaml", "language: latin");
    workspace.write("../draft.md", "Tidy up.");
    workspace.run("harden new ../run --spec ../draft.md").exits(2).says("latin");
}
