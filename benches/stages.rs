//! Criterion benchmarks on the workloads of `candymill bench`.
//!
//! They time the stages of `run` (parsing, the kernel, writing and the whole pipeline), the search
//! for swaps and the bots' games. Each runs at every SIMD level that this CPU has, and on the
//! scalar reference.

use candymill::internals::{
    BOTS, BuiltInWorkload, Cpu, Engine, Stage, games_step, swaps_step, time_pipeline, time_stages,
};
use criterion::{Criterion, SamplingMode, Throughput};

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let engines: Vec<_> =
        Cpu::available().into_iter().map(Engine::Simd).chain([Engine::Scalar]).collect();
    for built_in in BuiltInWorkload::all() {
        let workload = built_in.workload().unwrap();
        for stage in Stage::ALL {
            let mut group =
                criterion.benchmark_group(format!("{}/{}", stage.name(), workload.name));
            group
                .throughput(Throughput::Bytes(workload.bytes() as u64))
                .sampling_mode(SamplingMode::Flat);
            for &engine in &engines {
                group.bench_function(engine.name(), |bencher| {
                    bencher.iter_custom(|passes| match stage {
                        Stage::Pipeline => time_pipeline(&workload, engine, 0, passes).unwrap(),
                        _ => time_stages(&workload, engine, passes).unwrap()[stage as usize],
                    });
                });
            }
        }
        for &engine in &engines {
            if let Some(mut step) = swaps_step(&workload, engine) {
                let name = format!("swaps/{}/{}", workload.name, engine.name());
                criterion.bench_function(&name, |bencher| bencher.iter(&mut step));
            }
        }
    }
    for bot in BOTS {
        let mut group = criterion.benchmark_group(format!("play/{}", bot.name()));
        for &engine in &engines {
            let mut step = games_step(bot, engine).unwrap();
            group.throughput(Throughput::Elements(step()));
            group.bench_function(engine.name(), |bencher| bencher.iter(&mut step));
        }
    }
    criterion.final_summary();
}
