//! Tests of `candymill tasks`: the splits and their records, leaks, and the folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_says, exits, lines};

/// Boards so small that, drawn freely, they would often repeat and leak.
const SMALL: &str = "--rows 4 --cols 4 --colors 3 --rounds 1-3";

/// Writes a set as NDJSON to `folder`, and returns the tasks of each split.
fn make_set(sandbox: &Sandbox, flags: &str, folder: &str) -> BTreeMap<String, Vec<Value>> {
    sandbox.exits(0, &format!("tasks {flags} --format ndjson -o {folder}"), "");
    let files = sandbox.tree(folder).into_iter();
    let splits = files.filter_map(|(name, text)| {
        Some((name.strip_suffix("-00000-of-00001.ndjson")?.into(), lines(&text)))
    });
    splits.collect()
}

fn number(task: &Value, field: &str) -> u64 {
    task[field].as_u64().unwrap()
}

fn size(task: &Value) -> [usize; 2] {
    [&task["board"], &task["board"][0]].map(|list| list.as_array().unwrap().len())
}

/// Gives each board to `candymill run` with these flags, and returns the results.
fn run<'a>(flags: &str, boards: impl IntoIterator<Item = &'a Value>) -> Vec<Value> {
    let records = boards.into_iter().map(|board| format!("{}\n", json!({"board": board})));
    lines(&exits(0, &format!("run {flags}"), String::from_iter(records)).out)
}

#[test]
fn each_split_has_every_depth_equally_often_in_mixed_order() {
    let set = make_set(&Sandbox::new(), "-n 1000 --rounds 0-5 --split b=30,a=60,c=10", "set/");
    let mut next_id = 0;
    for (split, len) in [("b", 300), ("a", 600), ("c", 100)] {
        assert!(set[split].iter().map(|task| number(task, "id")).eq(next_id..next_id + len));
        next_id += len;
        let depths = Vec::from_iter(set[split].iter().map(|task| number(task, "rounds")));
        for pack in depths.chunks(6) {
            assert_eq!(BTreeSet::from_iter(pack).len(), pack.len(), "{split}: {pack:?}");
        }
        assert!(BTreeSet::from_iter(depths.chunks(6)).len() > 10, "{split}: {depths:?}");
    }
}

#[test]
fn a_record_agrees_with_run_and_check() {
    let sandbox = Sandbox::new();
    let set = make_set(&sandbox, "-n 200 --rounds 0-9 --colors 3-12 --split test=100", "set/");
    let results = run("--fingerprint", set["test"].iter().map(|task| &task["board"]));
    assert_eq!(results.len(), 200);
    for (task, result) in set["test"].iter().zip(results) {
        assert_eq!(task["expected"], result["board"]);
        for field in ["rounds", "crushed", "fingerprint"] {
            assert_eq!(task[field], result[field], "{field}");
        }
        let rows = task["board"].as_array().unwrap().iter().map(|row| format!("{row}\n"));
        assert_eq!(task["prompt"][0]["role"], "user");
        assert_says(task["prompt"][0]["content"].as_str().unwrap(), &[&String::from_iter(rows)]);
    }
    sandbox.exits(0, "check set/ --extract --answer-field completion --count 200", "");
}

#[test]
fn parquet_has_the_same_records() {
    let sandbox = Sandbox::new();
    // This is more than one row group.
    let flags = "-n 1200 --rounds 1-2 --split train=100";
    make_set(&sandbox, flags, "json/");
    sandbox.exits(0, &format!("tasks {flags} -o parquet/"), "");
    let graded = |folder| {
        lines(
            &sandbox
                .exits(0, &format!("check {folder} --extract --answer-field completion"), "")
                .out,
        )
    };
    assert_eq!(graded("parquet/train-00000-of-00001.parquet"), graded("json/"));
}

#[test]
fn a_size_is_drawn_from_those_with_room_for_the_depth() {
    let flags = "-n 1200 --rows 1-6 --cols 1-6 --colors 2-5 --rounds 1-8 --split train=100";
    let set = make_set(&Sandbox::new(), flags, "set/");
    let sizes = |depth| {
        let tasks = set["train"].iter().filter(|task| number(task, "rounds") == depth);
        BTreeSet::from_iter(tasks.map(size))
    };
    // Of the 36 sizes, 28 have five cells or more.
    assert!(sizes(1).len() > 24 && sizes(1).iter().all(|[rows, cols]| rows * cols >= 5));
    assert_eq!(sizes(6), [[5, 6], [6, 5], [6, 6]].into());
    assert_eq!(sizes(8), [[6, 6]].into());
}

#[test]
fn no_board_repeats_and_no_position_is_in_two_splits() {
    let set = make_set(&Sandbox::new(), &format!("-n 3000 {SMALL} --split a=10,b=70,c=20"), "set/");
    let tasks = Vec::from_iter(set.values().flatten());
    let fingerprints = tasks.iter().map(|task| task["fingerprint"].to_string());
    assert_eq!(BTreeSet::from_iter(fingerprints).len(), 3000);

    let mut owners = BTreeMap::new();
    let mut shared_within_a_split = 0;
    for (split, tasks) in &set {
        let traced = run("--trace", tasks.iter().map(|task| &task["board"]));
        let unstable = traced
            .iter()
            .flat_map(|record| record["trace"].as_array().unwrap().iter().rev().skip(1));
        for position in run("--fingerprint", unstable.map(|round| &round["board"])) {
            if let Some(owner) = owners.insert(position["fingerprint"].to_string(), split) {
                assert_eq!(owner, split, "{position}");
                shared_within_a_split += 1;
            }
        }
    }
    // This shows that the boards are small enough to meet.
    assert!(shared_within_a_split > 100);
}

#[test]
fn a_set_depends_on_its_flags_and_not_on_the_threads() {
    let sandbox = Sandbox::new();
    for threads in [1, 5] {
        sandbox.exits(0, &format!("tasks -n 2500 {SMALL} -j {threads} -o {threads}/"), "");
    }
    assert_eq!(sandbox.tree("1").len(), 4);
    assert!(sandbox.tree("1") == sandbox.tree("5"));

    let commands = ["-n 60", "-n 60 --seed 1", "-n 61", "-n 60 --split test=100"];
    let sets = commands
        .iter()
        .zip(["a", "b", "c", "d"])
        .map(|(flags, folder)| make_set(&sandbox, flags, folder));
    let tasks = sets.flat_map(|set| set.into_values().flatten());
    assert_eq!(BTreeSet::from_iter(tasks.map(|task| task["board"].to_string())).len(), 241);
}

#[test]
fn the_card_describes_the_set_and_has_the_command_that_makes_it() {
    let sandbox = Sandbox::new();
    let flags = "-n 40 --seed 3 --rows 4 --cols 5-6 --rounds 2-3 --split no=25,yes=75";
    let set = make_set(&sandbox, flags, "set/");
    let card = sandbox.read("set/README.md");
    assert!(card.starts_with("---\n"));
    assert_says(
        &card,
        &["- split: \"no\"\n    path: \"no-*.ndjson\"\n", env!("CARGO_PKG_VERSION")],
    );

    let text = |task: &Value, field: &str| task[field][0]["content"].as_str().unwrap().to_owned();
    let is_shown = |task: &Value| {
        ["prompt", "completion"].iter().all(|field| card.contains(&text(task, field)))
    };
    assert!(set["yes"].iter().any(is_shown));

    let deepest = set["no"].iter().filter(|task| task["rounds"] == 3);
    let lengths = Vec::from_iter(deepest.map(|task| text(task, "completion").len()));
    let (mean, longest) = ((lengths.iter().sum::<usize>() + 2) / 5, lengths.iter().max().unwrap());
    let row = card.lines().find(|line| line.starts_with("| `no` | 3 | 5 | 4 | ")).expect(&card);
    assert!(row.ends_with(&format!("| {mean} | {longest} |")), "{row}");

    let command = card.split_once("```sh\ncandymill ").unwrap().1.lines().next().unwrap();
    sandbox.exits(0, command, "");
    assert_eq!(sandbox.tree("FOLDER"), sandbox.tree("set"));
}

#[test]
fn a_request_that_cannot_be_met_writes_nothing() {
    for (flags, message) in [
        (
            "-n 100000 --rows 3 --cols 3 --colors 3 --rounds 1",
            "of the 100,000 or so that the set needs",
        ),
        ("--rounds 1-28", "a 9x9 board cannot take 28 rounds"),
        ("--rows 0-5", "--rows must be from 1"),
        ("--colors 1-3", "raise --colors"),
        ("--rows 2000 --cols 2000", "could be longer than 64 MiB"),
        ("-n 2", "3 splits need at least 3 tasks"),
        ("--split train=80,test=10", "add up to 90"),
    ] {
        let sandbox = Sandbox::new();
        assert_says(&sandbox.exits(2, &format!("tasks {flags} -o new/set/"), "").err, &[message]);
        assert_eq!(sandbox.files(), [""; 0], "{flags}");
    }
}

#[test]
fn the_folder_must_be_new_or_empty() {
    let sandbox = Sandbox::new();
    sandbox.write("full/.hidden", "precious").write("file", "precious");
    for (output, message) in [
        ("full/", "full/ is not empty: it has .hidden"),
        ("file", "cannot write file"),
        ("file/set", "cannot write file/set"),
        ("set.parquet", "a training set is a folder"),
        ("-", "a training set is a folder"),
    ] {
        assert_says(&sandbox.exits(2, &format!("tasks -n 3 -o {output}"), "").err, &[message]);
    }
    assert_eq!(Vec::from_iter(sandbox.tree(".").into_values()), ["precious"; 2]);

    fs::create_dir(sandbox.path("empty")).unwrap();
    for output in ["empty", "new/deep/set"] {
        sandbox.exits(0, &format!("tasks -n 3 -o {output}"), "");
        assert_eq!(sandbox.tree(output).len(), 4);
    }
    assert_eq!(sandbox.temporaries(), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_failed_write_or_a_signal_leaves_the_folder_as_it_was() {
    use std::os::unix::process::ExitStatusExt;

    use crate::sandbox::{finish, wait_until};

    for output in ["set/", "."] {
        let sandbox = Sandbox::new();
        // The two small splits fit under this limit on a file's size, and `train` does not.
        let script = format!("ulimit -f 200; exec $0 tasks -n 200 --format ndjson -o {output}");
        assert_says(
            &finish(sandbox.shell(&script), 2, "").err,
            &["/train-00000-of-00001.ndjson: "],
        );
        assert_eq!(sandbox.files(), [""; 0]);

        let endless = format!("tasks -n 100000000 --split a=0.000001,b=99.999999 -o {output}");
        let mut child = sandbox.command(&endless).spawn().unwrap();
        let has_first_split =
            |name: &String| sandbox.path(name).join("a-00000-of-00001.parquet").exists();
        wait_until("a split is written", || sandbox.files().iter().any(has_first_split));
        finish(sandbox.shell(&format!("kill -TERM {}", child.id())), 0, "");
        assert_eq!(child.wait().unwrap().signal(), Some(15));
        assert_eq!(sandbox.files(), [""; 0]);
    }
}
