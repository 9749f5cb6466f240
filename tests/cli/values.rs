//! Other people's boards: `--empty`, `--hole` and `--cols`.

use serde_json::json;

use crate::sandbox::{Sandbox, assert_says, exits, lines};

#[test]
fn boards_and_traces_come_out_in_the_inputs_own_terms() {
    for kernel in ["auto", "reference"] {
        let flags = format!("run --trace --empty -1 --hole -2 --cols 3 --kernel {kernel}");
        let result = &lines(&exits(0, &flags, "[4,5,6, -2,-2,7, 0,0,0]").out)[0];
        assert_eq!(result["board"], json!([-1, -1, -1, -2, -2, 6, 4, 5, 7]));
        assert_eq!(
            result["trace"],
            json!([{"removed": [[2, 0], [2, 1], [2, 2]], "board": result["board"]}])
        );
    }
}

#[test]
fn holes_are_no_cells_in_the_statistics() {
    let sandbox = Sandbox::new();
    let said = sandbox.exits(0, "run --hole -1 --stats s", "[[1,1,1,-1]]\n[[-1]]\n[[1],[-1],[0]]");
    assert_says(&said.err, &[":3: a candy floats", "--empty"]);
    let stats = sandbox.json("s");
    assert_eq!((&stats["cells"], &stats["floating"]), (&json!(5), &json!(1)));
    assert_eq!(
        stats["by_crushed_percent"],
        json!([{"percent": 0, "boards": 2}, {"percent": 100, "boards": 1}])
    );
    sandbox.exits(0, "stats s", "");
}

#[test]
fn values_that_cannot_be_are_refused() {
    for flags in
        ["--hole 0", "--empty 1", "--hole 3", "--empty -1 --hole -1", "--cols 0", "--cols 4097"]
    {
        exits(2, &format!("run {flags}"), "[[1]]");
    }
    assert_says(&exits(1, "run --hole -1", "[[-2]]").err, &["--hole", "--empty"]);
    assert_says(&exits(1, "run --empty -1", "[[2147483647]]").err, &["2147483646"]);
    assert_says(&exits(1, "run --cols 2", "[1,2,3]").err, &["3 cells", "--cols"]);
}

#[test]
fn answers_and_drawings_take_them_too() {
    let record = r#"{"board":[[0,0,0,1]],"answer":[-1,-1,0,1]}"#;
    assert_says(&exits(3, "check --empty -1 --cols 4", record).out, &["column 2: 0, should be -1"]);
    let drawn = exits(0, "show --empty -1 --hole -2 --cols 4", "[0,0,0,-2]").out;
    assert_says(&drawn, &["[ 0][ 0][ 0]  #", "# is a hole, and -1 is empty"]);
    assert_says(&exits(0, "show --cols 4 --cols 2-3", "[1,2,3,4]").out, &["columns 2-3"]);
    assert_says(&exits(0, "show --cols 2", "[[1,2,3,4]]").out, &["columns 2-2"]);
}
