//! Metadata that is wrong only by the way that DXC loads it.

use super::{edited, example_of, findings};

fn has(text: &str, start: &str) -> bool {
    findings(text).iter().any(|it| it.starts_with(start))
}

#[test]
fn another_stage_s_property_is_an_error_only_after_the_own_state() {
    let (text, foreign) = (example_of("dxil-property-overwrites"), ", i32 2, !{i32 2, i32 3}");
    let own = edited(&text, foreign, "");
    assert_eq!(findings(&own), [""; 0]);
    assert!(has(&edited(&own, "!{i32 9,", "!{i32 2, !{i32 2, i32 3}, i32 9,"), "dxil-property-stage"));
    assert!(has(&edited(&own, "!{i32 9,", "!{i32 0, i64 8, i32 9,"), "dxil-property-overwrites"));
    assert!(has(&edited(&text, foreign, ", i32 7, i32 8"), "dxil-property-overwrites"));
}

#[test]
fn a_struct_without_a_size_keeps_its_members_if_it_holds_a_resource() {
    let text = edited(&example_of("dxil-cbuffer-layout"), "!{i32 16, !1,", "!{i32 0, !1,");
    assert!(!has(&text, "dxil-cbuffer-layout"));
    let text = edited(
        &text,
        "%Globals = type { <2 x float>,",
        "%dx.types.Handle = type { i8* }\n%Globals = type { %dx.types.Handle,",
    );
    assert!(has(&text, "dxil-cbuffer-layout"));
}

#[test]
fn the_view_id_state_counts_no_more_than_a_full_signature() {
    let state = |inputs: usize| {
        let words = format!("[{} x i32] [i32 {inputs}, i32 4{}]", inputs + 2, ", i32 0".repeat(inputs));
        edited(&example_of("container-view-id-state"), "[3 x i32] [i32 4, i32 4, i32 1]", &words)
    };
    assert_eq!([128, 132].map(|inputs| has(&state(inputs), "container-view-id-state")), [false, true]);
}

#[test]
fn only_the_lifetime_markers_of_llvm_3_7_may_be_declared() {
    let text = super::listing_of("entry-points");
    for (parameters, is_allowed) in [("i64, i8*", true), ("i8*", false)] {
        let text = format!("{text}\ndeclare void @llvm.lifetime.start({parameters})");
        assert_eq!(!has(&text, "dxil-function-"), is_allowed);
    }
}
