use super::{c, generate};

fn counter(members: &str) -> String {
    format!("namespace test {{}};\n/// Counts.\ninterface Counter {{\n{members}\n}};")
}

fn refusal(members: &str) -> String {
    format!("{:#}", generate(&counter(members)).unwrap_err())
}

/// The files that mention `text`.
fn files_with(definition: &str, text: &str) -> Vec<&'static str> {
    let files = generate(definition).unwrap().into_iter();
    files.filter(|(_, body)| body.contains(text)).map(|(path, _)| path).collect()
}

#[test]
fn one_method_reaches_every_layer_with_its_documentation() {
    let definition = counter("/// Undoes `step_count` steps.\nvoid roll_back(u32 step_count);");
    let python = ["python/src/generated.rs", "python/glrmask/_generated/__init__.pyi"];
    assert_eq!(files_with(&definition, "Undoes `step_count` steps.")[..2], python);
    assert_eq!(
        files_with(&definition, "Undoes `stepCount` steps."),
        ["types/generated/index.d.cts"]
    );
    assert_eq!(
        files_with(&definition, "this.roll_back(step_count)"),
        ["python/src/generated.rs", "node/src/generated.rs", "c/src/generated.rs"]
    );
    let c = "/// Undoes `step_count` steps.\nglrmask_status glrmask_counter_roll_back(";
    assert_eq!(files_with(&definition, c), ["c/include/glrmask/generated.h"]);
    assert_eq!(
        files_with(&definition, "void roll_back(std::uint32_t step_count) const;"),
        ["c/include/glrmask/generated.hpp"]
    );
    assert_eq!(files_with(&definition, "rollBack(stepCount) {"), ["node/lib/generated/index.cjs"]);
}

#[test]
fn a_tag_can_apply_to_one_host() {
    let definition = counter("/// Slow.\n/// @worker[python]\nu32 total();");
    assert_eq!(files_with(&definition, "detach_interruptibly(py"), ["python/src/generated.rs"]);
    assert!(files_with(&definition, "totalSync").is_empty());
    let definition = counter("/// Rare.\n/// @only node\nu32 total();");
    assert_eq!(files_with(&definition, "this.total()"), ["node/src/generated.rs"]);
}

#[test]
fn a_call_that_warns_reports_the_warnings_of_its_result() {
    let definition = counter(
        "/// Reads.\n/// @warns\nCounter read();\n/// @role warnings\nsequence<string> doubts();",
    );
    assert_eq!(files_with(&definition, "warn(py, made.doubts())"), ["python/src/generated.rs"]);
    let node = "warn(addon.Counter_doubts(unwrap('Counter', made)));";
    assert_eq!(files_with(&definition, node), ["node/lib/generated/index.cjs"]);
    assert_eq!(files_with(&definition, "doubts").len(), 3, "it is declared nowhere");
}

#[test]
fn a_worker_snapshots_the_objects_in_a_list() {
    let definition = "namespace test {\n/// Sums.\n/// @worker\nu32 sum(sequence<Counter> all, Options options); };
        dictionary Options { u32 step = 1; };
        interface Counter {\n/// Copies.\n/// @role clone\nCounter snapshot(); };";
    assert_eq!(
        files_with(definition, "all.iter().map(|it| it.snapshot())"),
        ["node/src/generated.rs"]
    );
}

#[test]
fn an_unlocked_call_keeps_its_array_while_other_threads_run() {
    let definition = counter("/// Fills.\n/// @unlocked\n/// @logits\nvoid a([ByMutRef] bytes b);");
    let python = "lend_logits(b, \"b\", |b| py.detach(";
    assert_eq!(files_with(&definition, python), ["python/src/generated.rs"]);
    assert_eq!(
        files_with(&definition, "a(b: Float32Array): void"),
        ["types/generated/index.d.cts"]
    );
}

#[test]
fn a_change_that_would_break_compiled_c_programs_is_refused() {
    let facts = |parameters: &str, options: &str, variants: &str| {
        let definition = counter(&format!("/// Counts.\nvoid count({parameters});"))
            + &format!("dictionary Options {{ {options} }}; enum Way {{ {variants} }};");
        generate(&definition).unwrap().into_iter().find(|it| it.0 == c::abi::PATH).unwrap().1
    };
    let (parameters, options, variants) = ("Options a, Way b", "u32 step = 1;", r#""Up""#);
    let old = facts(parameters, options, variants);
    let grown = facts(parameters, "u32 step = 1; u64? most = null;", r#""Up", "Down""#);
    c::abi::ensure_kept(&old, &grown).unwrap();
    for (new, lost) in [
        (facts("Options a, Way b, u32 c", options, variants), "glrmask_counter_count("),
        (facts(parameters, "u64? most = null; u32 step = 1;", variants), "uint32_t step"),
        (facts(parameters, options, r#""Down", "Up""#), "GLRMASK_WAY_UP = 1"),
    ] {
        let message = c::abi::ensure_kept(&old, &new).unwrap_err().to_string();
        assert!(message.contains(lost), "{message}");
    }
}

#[test]
fn what_cannot_be_generated_is_refused_by_name() {
    for (members, cause) in [
        ("/// A.\n/// @hot\nvoid a();", "Counter: a: @hot is not one of the tags"),
        ("/// A.\n/// @only ruby\nvoid a();", "\"ruby\" is not one of the hosts"),
        ("/// A.\n/// @role boss\nvoid a();", "\"boss\" is not a role"),
        ("/// A.\n/// @warns\nCounter a();", "a: @warns needs a result that has a member"),
        ("void a();", "Counter: a: it needs a doc comment"),
        ("/// A.\nvoid a(f64 b);", "Counter: a: b: this type is not supported: Float64"),
        ("/// A.\n/// @getter\nu32 a(u32 b);", "a getter has no parameters"),
        ("/// A.\n/// @worker\nvoid a([ByMutRef] bytes b);", "a worker cannot borrow"),
        ("/// A.\nsequence<Counter> a();", "glrmask_counter_a: C cannot return an object inside"),
    ] {
        let message = refusal(members);
        assert!(message.contains(cause), "{message}");
    }
}
