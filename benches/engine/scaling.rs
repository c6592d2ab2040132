//! Ratios that have goals: threads, long sequences and linking.

use anyhow::Result;
use glrmask::{ConstraintState, Grammar};

use crate::least_seconds;
use crate::workload::{ORDER, Workload, decode, grammar, order};

pub fn report(workload: &Workload) -> Result<()> {
    println!("\n| Ratio | Measured | Goal |\n| --- | ---: | --- |");
    let row = |name, ratio: f64, goal| println!("| {name} | {ratio:.2} | {goal} |");
    row("Throughput on one constraint, two threads to one", threads(workload)?, "At least 1.7");
    row("Time per token, after 100,000 tokens to at the start", late(workload)?, "1");
    row("Linking 100 prepared schemas to compiling them", linking(workload)?, "At most 0.1");
    Ok(())
}

/// The least of one time over the least of another. They take turns, since a machine's speed drifts.
fn ratio(above: impl Fn() -> Result<f64>, below: impl Fn() -> Result<f64>) -> Result<f64> {
    let turn = |(a, b): (f64, f64), _| anyhow::Ok((a.min(above()?), b.min(below()?)));
    (0..60).try_fold((f64::INFINITY, f64::INFINITY), turn).map(|(above, below)| above / below)
}

fn threads(workload: &Workload) -> Result<f64> {
    let (state, tokens) = (workload.orders()?, workload.tokens(ORDER).repeat(1000));
    let on_threads = |count| {
        let run = |_: &mut ()| {
            std::thread::scope(|scope| {
                let spawn = |_| scope.spawn(|| decode(&mut state.clone(), &tokens));
                let threads: Vec<_> = (0..count).map(spawn).collect();
                threads.into_iter().try_for_each(|it| it.join().expect("decoding does not panic"))
            })
        };
        least_seconds(1, || Ok(()), run)
    };
    Ok(2.0 * ratio(|| on_threads(1), || on_threads(2))?)
}

fn late(workload: &Workload) -> Result<f64> {
    let order = workload.tokens(ORDER);
    let (early, sample) = (workload.orders()?, order.repeat(20));
    let mut late = early.clone();
    decode(&mut late, &order.repeat(100_000_usize.div_ceil(order.len())))?;
    let from = |state: &ConstraintState| {
        least_seconds(5, || Ok(state.clone()), |state| decode(state, &sample))
    };
    ratio(|| from(&late), || from(&early))
}

fn linking(workload: &Workload) -> Result<f64> {
    let (vocab, names) = (&workload.vocab, (0..100).map(|index| format!("tool{index}")));
    let slots: String = names.clone().map(|name| format!("extern grammar {name}; ")).collect();
    let calls: Vec<_> = names.clone().map(|name| format!(r#""{name}(" {name} ")""#)).collect();
    let parent = format!("glrm 1; start call; {slots} nt call = {};", calls.join(" | "));
    let tools: Vec<_> = names.zip((0..).map(|variant| grammar(&order(variant)))).collect();

    let compile = |_: &mut ()| {
        let mut whole = Grammar::from_glrm(&parent);
        tools.iter().try_for_each(|(name, tool)| whole.bind(name, tool.clone()))?;
        Ok(whole.compile(vocab, &Default::default())?)
    };
    let prepare = |grammar: &Grammar| grammar.prepare(vocab, &Default::default());
    let frame = prepare(&Grammar::from_glrm(&parent))?;
    let prepared = tools.iter().map(|(_, tool)| prepare(tool)).collect::<Result<Vec<_>, _>>()?;
    let link = |_: &mut ()| {
        let mut whole = frame.clone();
        tools.iter().zip(&prepared).try_for_each(|((name, _), it)| whole.bind(name, it.clone()))?;
        Ok(whole.link(&Default::default())?)
    };
    ratio(|| least_seconds(3, || Ok(()), link), || least_seconds(3, || Ok(()), compile))
}
