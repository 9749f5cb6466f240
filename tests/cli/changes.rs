//! An input that changes during a run gives no short or mixed results.

use crate::sandbox::{GOOD, GOOD_OUT, Sandbox, assert_says, finish};

/// Runs `change` while the run waits to write its first output, which is the FIFO `out/NAME`.
fn meanwhile(first_output: &str, arguments: &str, change: &str) -> String {
    format!(
        "mkdir out; mkfifo out/{first_output}
         {{ head -c 1; {change}; cat; }} <out/{first_output} >/dev/null &
         $0 run -q -j 1 {arguments}"
    )
}

fn long_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    let long = GOOD.repeat(200_000);
    sandbox
        .write("a", &long)
        .write("next", long.replace("1,2,3", "3,2,1"))
        .write("b", GOOD.repeat(2));
    sandbox
}

#[test]
fn an_input_that_shrinks_is_an_error_however_it_is_read() {
    for (arguments, change, name) in [
        ("a -o out/a", "truncate -s -35 a", "a"),
        ("-o out/a <a", "truncate -s -35 a", "<stdin>"),
        ("a b -o out/", "truncate -s -35 b", "b"),
    ] {
        let said = finish(long_inputs().shell(&meanwhile("a", arguments, change)), 2, "");
        assert_says(&said.err, &[&format!("cannot read {name}: it shrank")]);
    }
}

#[test]
fn parts_are_never_of_two_files() {
    for (change, cause) in [
        ("mv next a", "was replaced"),
        ("cp next a", "cannot read a"),
        ("dd if=next of=a bs=35k skip=1 seek=1 count=190 conv=notrunc", "was modified"),
    ] {
        let sandbox = long_inputs();
        let script = meanwhile("a-00000-of-00004", "a -o out/ --parts 4", change);
        assert_says(&finish(sandbox.shell(&script), 2, "").err, &[cause]);
        assert!(sandbox.tree("out").values().all(|text| !text.contains("3,2,1")));
    }
}

#[test]
fn a_change_that_spoils_nothing_is_no_error() {
    let sandbox = long_inputs();
    let change = "chmod 600 a; head -n 1 b >new; mv new b";
    finish(sandbox.shell(&meanwhile("a", "a b -o out/", change)), 0, "");
    assert_eq!(sandbox.read("out/b"), GOOD_OUT);

    let sandbox = long_inputs();
    finish(
        sandbox.shell(&meanwhile("a-00000-of-00002", "a -o out/ --parts 2", "cat b >>a")),
        0,
        "",
    );
    assert!(sandbox.read("out/a-00001-of-00002") == GOOD_OUT.repeat(100_002));
}

#[test]
fn a_shard_of_a_file_that_stood_in_for_its_input_is_done_again() {
    let sandbox = long_inputs();
    let script = meanwhile("a", "a b -o out/ --resume", "mv b kept; echo [[1]] >b");
    finish(sandbox.shell(&script), 0, "");
    finish(sandbox.shell("mv kept b; $0 run b -o out/ --resume"), 0, "");
    assert_eq!(sandbox.read("out/b"), GOOD_OUT.repeat(2));
}
