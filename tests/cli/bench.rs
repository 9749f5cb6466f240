//! Tests that `bench` times every stage and leaves no files behind.

use crate::sandbox::{GOOD, Sandbox, assert_says, exits, lines};

#[test]
fn json_has_every_stage_for_the_scalar_kernel_and_each_thread_count() {
    let measured = &lines(&exits(0, "bench - --json -j 2", GOOD.repeat(100)).out)[0];
    assert_eq!(measured["workloads"][0]["boards"], 100);
    let results = measured["results"].as_array().unwrap();
    let setups: Vec<_> = results
        .iter()
        .step_by(4)
        .map(|rate| (rate["kernel"] == "reference", rate["threads"].as_u64().unwrap()))
        .collect();
    assert_eq!(setups, [(true, 1), (false, 1), (false, 2)]);
    assert!(measured.get("files").is_none());
    assert!(measured["swaps"][2]["boards_per_second"].as_f64().unwrap() > 0.0);
    assert!(results.iter().all(|rate| rate["boards_per_second"].as_f64().unwrap() > 0.0));
}

#[test]
fn the_table_names_the_instructions_and_stages() {
    assert_says(
        &exits(0, "bench - -j 1", GOOD).out,
        &["Instructions: ", "parse", "stabilize", "write", "pipeline", "reference", "time / copy"],
    );
}

#[test]
fn files_are_timed_in_the_named_folder_and_removed() {
    let sandbox = Sandbox::new();
    sandbox.write("scratch/kept", "kept");
    let measured = &lines(&sandbox.exits(0, "bench - --json -j 1 --dir scratch", GOOD).out)[0];
    for field in ["boards_per_second", "megabytes_per_second", "copy_megabytes_per_second"] {
        assert!(measured["files"][0][field].as_f64().unwrap() > 0.0);
    }
    assert_eq!(std::fs::read_dir(sandbox.path("scratch")).unwrap().count(), 1);
    assert_says(&sandbox.exits(2, "bench - -j 1 --dir missing", GOOD).err, &["missing"]);
}

#[test]
fn an_input_must_have_good_records() {
    exits(1, "bench -", "oops");
    exits(2, "bench -", "");
}
