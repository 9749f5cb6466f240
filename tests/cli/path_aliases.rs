//! Tests that no alias of a path (a link, `..`, a missing folder or another letter case) lets an
//! output overwrite an input or another output.

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, finish};

/// Asserts that `run` refuses each of these arguments with its cause, and writes nothing.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, clashes: &[(&str, &str)]) {
    let before = sandbox.tree("");
    for (arguments, cause) in clashes {
        assert_says(&finish(sandbox.shell(&format!("$0 run {arguments}")), 2, "").err, &[cause]);
        assert_eq!(sandbox.tree(""), before, "{arguments}");
        assert!(!sandbox.path("new").exists());
    }
}

#[test]
fn missing_folders_hide_no_clash() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", GOOD).write("in/sub/b.json", GOOD).write("out/README", "");
    assert_refused(
        &sandbox,
        &[
            ("in -o new/../in/", "lies in the input folder"),
            ("in/a.json -o x/y/../../in/", "is also an input"),
            ("in -o new/ --stats new/../in/a.json", "is also an input"),
            ("in -o new/ --rejects - >>in/a.json", "is also an input"),
            ("in -o new/ --stats new/sub/../a.json", "is also the output"),
            ("in -o new/ --stats new/s --rejects new/./s", "is also the output"),
            ("in -o out/ --stats out/a.json", "is also the output"),
        ],
    );
}

#[cfg(unix)]
#[test]
fn links_hide_no_clash() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", GOOD).write("in/sub/b.json", GOOD).write("far/c.json", GOOD);
    sandbox.write("far/b.json", GOOD).write("lone/sub/d.json", GOOD);
    for (link, target) in [
        ("link", "in"),
        ("dangling", "in/new"),
        ("in/linked", "../far"),
        ("back/sub", "../in/linked"),
        ("twice/a.json", "sub/b.json"),
        ("joined/sub", "linked"),
        ("lone/linked", "../far"),
    ] {
        sandbox.link(link, target);
    }
    assert_refused(
        &sandbox,
        &[
            ("in -o new/../link/", "lies in the input folder"),
            ("in -o dangling/", "lies in the input folder"),
            ("in -o far/new/", "lies in the input folder in/linked"),
            ("lone -o back/", "back/sub is or lies in the input folder"),
            ("in -o twice/", "is also the output"),
            ("in -o joined/", "is also the output"),
        ],
    );
}

#[cfg(windows)]
#[test]
fn letter_case_hides_no_clash() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", GOOD).write("other/A.json", "[[1]]");
    sandbox.exits(0, "run in -o out/", "");
    sandbox.exits(0, "run IN/A.json -o OUT/", "");
    sandbox.write("twins/a.json", GOOD).write("twins/A.json.gz", GOOD);
    assert_refused(
        &sandbox,
        &[
            ("in -o IN/new/", "lies in the input folder"),
            ("in -o IN/A.JSON", "is also the input"),
            ("in -o new --stats NEW", "is also the output"),
            ("twins", "look like one file"),
            ("in twins/A.json.gz -o new/", "beside its twin"),
            ("in -o new/ --stats NEW/A.JSON", "is also the output"),
            ("in other -o new/", "is also the output"),
            ("other -o out/", "would be replaced"),
            ("in/A.JSON -o out/ --parts 2", "cut another way"),
        ],
    );
}

#[cfg(windows)]
#[test]
fn a_name_that_windows_would_change_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", GOOD);
    assert_refused(
        &sandbox,
        &[
            ("a.json -o new.gz.", "drops the dot"),
            ("a.json. -o new/", "drops the dot"),
            ("a.json -o ./NUL", "for a device"),
            ("./nul", "for a device"),
            (r#"a.json -o "new x\""#, "left a quote"),
        ],
    );
}

#[test]
fn a_different_partitioning_is_found_behind_a_missing_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json.gz", GOOD);
    sandbox.exits(0, "run a.json.gz -o out/ --parts 2", "");
    assert_says(&sandbox.exits(2, "run a.json.gz -o new/../out/", "").err, &["cut another way"]);
}

#[test]
fn an_input_may_have_the_name_of_a_part() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", GOOD).write("in/a-00000-of-00001.json", GOOD);
    for _ in 0..2 {
        sandbox.exits(0, "run in -o whole/", "");
        sandbox.exits(0, "run in -o cut/ --parts 1", "");
    }
    assert_eq!(sandbox.read("cut/a-00000-of-00001-00000-of-00001.json"), GOOD_OUT);
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_differ_in_case_are_two_files_where_case_counts() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.json", GOOD).write("in/A.json", "[[1]]");
    for _ in 0..2 {
        sandbox.exits(0, "run in -o IN/", "");
        sandbox.exits(0, "run in/a.json -o IN/a.json --stats IN/A.JSON", "");
    }
    assert_eq!((sandbox.tree("IN").len(), sandbox.read("IN/a.json")), (3, GOOD_OUT.into()));
}
