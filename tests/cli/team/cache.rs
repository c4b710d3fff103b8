//! `--remote-cache`. Each test runs against both kinds of server.

use super::*;

macro_rules! on_each_server {
    ($($test:ident,)*) => {$(
        mod $test {
            use super::{Kind, Server};

            #[test]
            #[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
            fn minio() {
                super::$test(Server::start(Kind::Minio));
            }

            #[test]
            #[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
            fn buildbox() {
                super::$test(Server::start(Kind::Buildbox));
            }
        }
    )*};
}

on_each_server! {
    a_second_machine_runs_no_command,
    a_second_machine_runs_none_of_the_loop_and_at_the_next_pin_only_what_changed,
    a_scan_of_another_checkout_computes_nothing,
    a_result_is_used_only_where_what_else_it_read_is_the_same,
    a_read_only_machine_and_a_secret_add_nothing,
    a_writer_that_stalls_drops_no_entry_of_another,
    a_server_killed_mid_build_costs_a_note,
    any_blob_may_be_damaged_or_evicted,
    a_damaged_cache_is_mended_by_the_next_writer,
    ten_thousand_steps_are_restored_in_a_few_requests_and_a_no_op_makes_none,
}

fn a_second_machine_runs_no_command(server: Server) {
    let [first, second, third] = [(); 3].map(|()| Machine::sharing(commands(), &server));
    assert_eq!(first.build("").has_no_note().at("local").len(), NODES);
    let restored = second.build("").has_no_note().says("joined");
    assert_eq!((restored.ran().len(), restored.at("shared-cache").len()), (0, NODES));
    assert_eq!(outputs(&second), outputs(&first));
    second.workspace.run("status").says("shared-cache");
    assert_eq!(third.build("copy:in/a").at("shared-cache"), ["copy:in/a"]);

    // What was read through is now in the local cache.
    second.remove("out");
    assert_eq!(second.workspace.build("").in_state("restored").len(), NODES);
    assert_eq!(second.build("--force").ran().len(), NODES);
}

fn a_second_machine_runs_none_of_the_loop_and_at_the_next_pin_only_what_changed(server: Server) {
    let (repository, pins) = repository();
    let [old, new] = pins.map(|pin| format!("--set pin={pin}"));
    let [first, second] = [(); 2].map(|()| Machine::sharing(loop_on(&repository), &server));
    let alone = loop_on(&repository);
    assert_computed(&first.build(&old), FILES, &alone.build(&old));
    assert_eq!(second.build(&old).has_no_note().ran(), NONE);
    assert_eq!(products(&second), products(&first));

    assert_computed(&second.build(&new), 1, &alone.build(&new));
    assert_eq!(products(&second), products(&alone));
    assert_eq!(first.build(&new).ran(), NONE);
}

fn a_scan_of_another_checkout_computes_nothing(server: Server) {
    let [first, second] = [(); 2].map(|()| Machine::sharing(repository().0, &server));
    first.run("scan").exits(1).has_no_note();
    let stored = || server.blobs().iter().map(|blob| server.read(blob).len()).sum::<usize>();
    let before = stored();
    assert_eq!(second.run("scan --format json").exits(1).json()["findings"].as_array().unwrap().len(), FILES);
    assert_eq!(stored(), before, "it computed something");
}

fn a_result_is_used_only_where_what_else_it_read_is_the_same(server: Server) {
    let machine = |text| {
        let target = "a: {inputs: [in], outputs: [out], run: cat in unlisted > out}";
        Machine::sharing(project(target, &[("in", ""), ("unlisted", text)]), &server)
    };
    for (text, state) in [("1", "ran"), ("2", "ran"), ("1", "restored"), ("2", "restored")] {
        let machine = machine(text);
        assert_eq!(machine.build("").in_state(state), ["a"]);
        assert_eq!(machine.read("out"), text);
    }
}

fn a_read_only_machine_and_a_secret_add_nothing(server: Server) {
    let [branch, main, other] = [(); 3].map(|()| Machine::sharing(commands(), &server));
    branch.build("--remote-read-only").has_no_note();
    let target = "a: {inputs: [in], outputs: [out], secrets: [AWS_SECRET_ACCESS_KEY], run: env > out}";
    Machine::sharing(project(target, &[("in", "")]), &server).build("");
    assert_eq!(server.blobs(), NONE);
    assert_eq!(main.build("").ran().len(), NODES);
    assert_eq!(other.build("--remote-read-only").ran(), NONE);
}

const FOUR: &str =
    r#"a: {each: [0, 1, 2, 3], inputs: [in], outputs: ["${{ item }}"], run: "cp in ${{ outputs }}"}"#;

/// Four machines each write one node at once. Gives two that have built nothing.
fn race(server: &Server) -> [Machine; 2] {
    let [writers @ .., fifth, sixth] =
        [(); 6].map(|()| Machine::sharing(project(FOUR, &[("in", "")]), server));
    let builds: Vec<_> = writers.iter().zip(0..).map(|(writer, n)| writer.start(&format!("a:{n}"))).collect();
    builds.into_iter().for_each(|build| drop(finish(build).exits(0).has_no_note()));
    [fifth, sixth]
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn writers_that_race_for_a_bucket_lose_nothing() {
    let server = Server::start(Kind::Minio);
    assert_eq!(race(&server)[0].build("").ran(), NONE);
}

/// With no conditional write, one who stalls in its last round trip can drop its rivals' entries, but not its own.
#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn what_a_race_for_an_action_cache_loses_is_built_once_more() {
    let server = Server::start(Kind::Buildbox);
    let [fifth, sixth] = race(&server);
    assert!(fifth.build("").ran().len() < 4);
    assert_eq!(sixth.build("").ran(), NONE);
}

/// The slow one has read the catalog, and its new one is on the way, while the other comes and goes.
fn a_writer_that_stalls_drops_no_entry_of_another(server: Server) {
    let (tap, machine) = (Tap::new(&server), || project(FOUR, &[("in", "")]));
    let slow = Machine::through(machine(), "--remote-cache", &server, tap.port);
    let [earlier, quick, reader] = [(); 3].map(|()| Machine::sharing(machine(), &server));
    earlier.build("a:0");
    // Only a catalog is sent with an action's command.
    let resume =
        tap.hold(if server.kind == Kind::Minio { "PUT /team/cache/catalogs/" } else { "ousast-cache" });
    let build = slow.start("a:1");
    eventually("the catalog is on its way", || tap.has_held());
    quick.build("a:2");
    drop(resume);
    finish(build).exits(0).has_no_note();
    assert_eq!(reader.build("").ran(), ["a:3"]);
}

fn a_server_killed_mid_build_costs_a_note(mut server: Server) {
    let with_pause = || {
        let workspace = commands();
        let pause = "pause: {needs: [copy], outputs: [mark], cache: false, run: 'PAUSE; touch mark'}";
        workspace.targets(&format!("{pause}\n{}", COMMANDS.replace("large: {", "large: {needs: [pause], ")));
        workspace
    };
    let [first, second, third] = [(); 3].map(|()| Machine::sharing(with_pause(), &server));
    [&first, &third].iter().for_each(|machine| std::fs::write(machine.home.join("resume"), "").unwrap());
    first.build("");

    let build = second.start("");
    eventually("the build pauses", || second.home.join("paused").exists());
    server.kill();
    let run = second.resume(build).exits(0).says("the build went on without the shared cache");
    assert!(
        run.at("shared-cache").contains(&"copy:in/a".to_owned()) && run.ran().contains(&"large".to_owned())
    );
    assert_eq!(outputs(&second), outputs(&first));

    assert_eq!(third.build("").says("the build went on without the shared cache").ran().len(), NODES + 1);
    assert_eq!(outputs(&third), outputs(&first));
}

fn any_blob_may_be_damaged_or_evicted(server: Server) {
    let first = Machine::sharing(commands(), &server);
    first.build("");
    let (mut rebuilds, mut notes) = (0, 0);
    for blob in server.blobs() {
        let whole = server.read(&blob);
        for is_evicted in [false, true] {
            if is_evicted {
                server.replace(&blob, None)
            } else {
                server.damage(&blob)
            }
            let machine = Machine::sharing(commands(), &server);
            let run = machine.build("--remote-read-only");
            assert_eq!(outputs(&machine), outputs(&first), "{blob}");
            rebuilds += usize::from(!run.ran().is_empty());
            notes += usize::from(run.stderr.contains("holds damaged data"));
        }
        server.replace(&blob, Some(&whole));
    }
    // The catalog, the pack, a folder's files, and the three pieces of a large one.
    assert_eq!((rebuilds, notes), (12, 6));
}

fn a_damaged_cache_is_mended_by_the_next_writer(server: Server) {
    let [first, second, third] = [(); 3].map(|()| Machine::sharing(commands(), &server));
    first.build("");
    let large = server.blobs().into_iter().filter(|blob| server.read(blob).len() > 100_000);
    large.for_each(|blob| server.damage(&blob));
    assert_eq!(second.build("").says("holds damaged data").ran(), ["large", "tree"]);
    assert_eq!(third.build("").has_no_note().ran(), NONE);
    assert_eq!(outputs(&third), outputs(&first));
}

fn ten_thousand_steps_are_restored_in_a_few_requests_and_a_no_op_makes_none(server: Server) {
    let items = itertools::join(0..10_000, ", ");
    let target = format!(
        r#"a: {{each: [{items}], inputs: [in], outputs: ["out/${{{{ item }}}}"], run: "echo ${{{{ item }}}} > ${{{{ outputs }}}}"}}"#
    );
    Machine::sharing(project(&target, &[("in", "")]), &server).build("");
    let tap = Tap::new(&server);
    let second = Machine::through(project(&target, &[("in", "")]), "--remote-cache", &server, tap.port);
    assert_eq!(second.build("").in_state("restored").len(), 10_000);
    assert_eq!(second.read("out/9999"), "9999\n");
    // A loaded machine writes more packs, since it writes one at least every ten seconds.
    assert!((2..50).contains(&tap.requests()), "{} requests", tap.requests());

    let connections = tap.connections();
    assert_eq!(second.build("").in_state("fresh").len(), 10_000);
    assert_eq!(tap.connections(), connections);
}
