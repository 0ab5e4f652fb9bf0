//! The locations and components that Vulkan's stage variables take.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spvdx_model::spirv::ExecutionModel as S;

use super::{Variable, describe_entry, find_within, sound_entry_points, without_array};
use crate::spirv::prelude::*;

rules! {
    /// In Vulkan, stage variables have a `Location`, unless they are built-ins.
    ///
    /// A block has it either on the variable or on each of its members. A struct whose variable has a location has
    /// none on its members. `TileImageEXT` variables have one too.
    LOCATION_ASSIGNMENT = "location-assignment" {
        section: "Vulkan, Location and Component Assignment",
        references: [
            "VUID-StandaloneSpirv-Location-04916",
            "VUID-StandaloneSpirv-Location-04917",
            "VUID-StandaloneSpirv-Location-04918",
            "VUID-StandaloneSpirv-Location-04919",
            "VUID-StandaloneSpirv-TileImageEXT-08723",
        ],
        example: "
            ; --target-env vulkan1.3
            ; stage: Fragment
            %color = OpVariable %_ptr_Output_v4float Output
        ",
    }

    /// In Vulkan, no two inputs, and no two outputs, of an entry point share a component of a location.
    ///
    /// A location has four 32-bit components. An array takes a location for each element and a matrix one for each
    /// column, and a 64-bit vector of three or four components takes two.
    LOCATION_OVERLAP = "location-overlap" {
        section: "Vulkan, Location and Component Assignment",
        references: [
            "VUID-StandaloneSpirv-OpEntryPoint-08721",
            "VUID-StandaloneSpirv-OpEntryPoint-08722",
            "VUID-StandaloneSpirv-TileImageEXT-08723",
        ],
        example: "
            ; --target-env vulkan1.3
            ; stage: Vertex
            OpDecorate %transform Location 0
            OpDecorate %normal Location 2
            %transform = OpVariable %_ptr_Input_mat4v4float Input
            %normal = OpVariable %_ptr_Input_v3float Input
        ",
    }

    /// In Vulkan, only numbers take locations.
    ///
    /// They may be in vectors, matrices, arrays of fixed length and structs.
    LOCATION_TYPE = "location-type" {
        section: "Vulkan, User-Defined Variable Interface",
        example: "
            ; --target-env vulkan1.3
            ; stage: Vertex
            OpDecorate %address Location 0
            %Address = OpTypeSampler
            %address = OpVariable %_ptr_Input_Address Input
        ",
    }

    /// `Index` and `PerVertexKHR` are for a fragment shader's variables.
    ///
    /// `Index` picks the blend source of an output. A `PerVertexKHR` input is an array, with an element for each
    /// vertex of the primitive.
    FRAGMENT_DECORATION = "fragment-decoration" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-PerVertexKHR-06777", "VUID-StandaloneSpirv-Input-06778"],
        example: "
            ; --target-env vulkan1.3
            ; stage: Vertex
            OpDecorate %color Location 0
            OpDecorate %color Index 1
            %color = OpVariable %_ptr_Output_v4float Output
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check_locations] };

/// Overlaps are looked for below this location, which is far beyond what any device has.
const LOCATIONS: u64 = 4096;
/// A table grows by this many.
const USUAL_LOCATIONS: u64 = 8;
const COMPONENTS: u64 = 4;

/// Variables overlap only within one of these.
#[derive(Clone, Copy)]
enum Space {
    Input,
    Output,
    SecondSource,
    Patch,
    TileImage,
}

const SPACES: usize = Space::TileImage as usize + 1;

/// Where a variable or a member starts.
#[derive(Clone, Copy)]
struct Claim<'m> {
    variable: Variable<'m>,
    space: Space,
    location: Decorated<'m>,
    component: u32,
}

/// What applies a `Location` decoration, and the variable and the member that it places.
type Holder = (Inst, Id, Option<u32>);

const NOBODY: Holder = (Inst::NONE, Id::NONE, None);

struct Assigner<'a, 'm> {
    cx: &'a Context<'m>,
    /// For the current entry point and stream, what holds each component in each space, up to the last that is held.
    taken: [Vec<Holder>; SPACES],
    /// For each struct, how many locations it takes, or the type in it that can take none.
    structs: FxHashMap<Id, Result<u64, Type<'m>>>,
}

fn check_locations(cx: &Context<'_>) {
    if !cx.is_vulkan() {
        return;
    }
    for variable in Variable::all_in(cx, &[StorageClass::TileImageEXT]) {
        if !cx.decorations.has(variable.id, Decoration::Location) {
            cx.report(unassigned(cx, variable).vuid(8723));
        }
    }
    let mut assigner = Assigner { cx, taken: Default::default(), structs: FxHashMap::default() };
    let stages = [S::Vertex, S::TessellationControl, S::TessellationEvaluation, S::Geometry, S::Fragment];
    for entry in sound_entry_points(cx).filter(|entry| stages.contains(&entry.model)) {
        assigner.taken.iter_mut().for_each(Vec::clear);
        if entry.model == S::Geometry && cx.has(Capability::GeometryStreams) {
            assigner.assign_by_stream(entry);
        } else {
            Variable::listed_by(cx, entry).for_each(|variable| _ = cx.check_once(assigner.assign(entry, variable)));
        }
    }
}

#[cold]
fn unassigned(cx: &Context<'_>, variable: Variable<'_>) -> Finding {
    let message = format!("the {} variable {} has no Location", variable.class, cx.name(variable.id));
    error(&LOCATION_ASSIGNMENT, variable.inst, message)
}

/// How many components of its first location a type takes, or 0 if it takes whole locations.
fn components_of(ty: Type<'_>) -> u64 {
    let ty = ty.without_arrays();
    let each = if ty.width() == 64 || ty.is_pointer() { 2 } else { 1 };
    if ty.component().is_number() || ty.is_pointer() { ty.count().unwrap_or(1).saturating_mul(each) } else { 0 }
}

fn length_of(array: Type<'_>) -> u64 {
    array.count().filter(|_| array.0.arg_ty(1).is_int_of(32)).unwrap_or(1)
}

fn check_fragment_decorations<'m>(cx: &Context<'m>, entry: &EntryPoint<'m>, variable: Variable<'m>) -> Check {
    if !cx.decorations.may_have(Decoration::Index) && !cx.decorations.may_have(Decoration::PerVertexKHR) {
        return Ok(());
    }
    let (is_fragment, name) = (entry.model == S::Fragment, || cx.name(variable.id));
    for Decorated { kind, applier, .. } in cx.decorations.of(variable.id) {
        if kind == Decoration::Index {
            let is_blended = is_fragment && variable.class == StorageClass::Output;
            require!(
                is_blended,
                FRAGMENT_DECORATION,
                applier,
                "Index is for fragment outputs, and {} is not one",
                name()
            );
        } else if kind == Decoration::PerVertexKHR {
            require!(
                is_fragment,
                FRAGMENT_DECORATION[6777],
                applier,
                "PerVertexKHR is for Fragment shaders, not {} ones",
                entry.model
            );
            require!(
                variable.data.is_array(),
                FRAGMENT_DECORATION[6778],
                variable.inst,
                "{} is PerVertexKHR, so it must be an array",
                name()
            );
        }
    }
    Ok(())
}

impl<'m> Assigner<'_, 'm> {
    /// Each stream has its own outputs. Taking them in turn keeps the memory to that of one.
    fn assign_by_stream(&mut self, entry: &EntryPoint<'m>) {
        let cx = self.cx;
        let stream_of = |variable: Variable| {
            let is_streamed =
                variable.class == StorageClass::Output && !cx.decorations.has(variable.id, Decoration::Patch);
            cx.decorations.find(variable.id, Decoration::Stream).filter(|_| is_streamed).map_or(0, Decorated::value)
        };
        let mut variables: Vec<_> =
            Variable::listed_by(cx, entry).map(|variable| (stream_of(variable), variable)).collect();
        variables.sort_by_key(|&(stream, _)| stream);
        for stream in variables.chunk_by(|a, b| a.0 == b.0) {
            self.taken[Space::Output as usize].clear();
            self.taken[Space::SecondSource as usize].clear();
            stream.iter().for_each(|&(_, variable)| _ = cx.check_once(self.assign(entry, variable)));
        }
    }

    fn assign(&mut self, entry: &EntryPoint<'m>, variable: Variable<'m>) -> Check {
        let cx = self.cx;
        let is_tile_image = variable.class == StorageClass::TileImageEXT;
        if !(variable.is_stage_io() || is_tile_image) || !variable.data.exists() {
            return Ok(());
        }
        let find = |kind| cx.decorations.find(variable.id, kind);
        let value = |kind| find(kind).map_or(0, Decorated::value);
        let location = find(Decoration::Location);
        if is_tile_image {
            let Some(location) = location else { return Ok(()) };
            return self.take(entry, Claim { variable, space: Space::TileImage, location, component: 0 }, 1, 1, 0);
        }
        if find(Decoration::BuiltIn).is_some() {
            return Ok(());
        }
        check_fragment_decorations(cx, entry, variable)?;

        let (is_input, is_patch) = (variable.class == StorageClass::Input, find(Decoration::Patch).is_some());
        let has_element_per_vertex = match entry.model {
            S::TessellationControl => !is_patch,
            S::TessellationEvaluation => is_input && !is_patch,
            S::Geometry => is_input,
            _ => is_input && find(Decoration::PerVertexKHR).is_some(),
        };
        let ty = if has_element_per_vertex { without_array(variable.data) } else { variable.data };
        if cx.contents().get(ty).has_built_in_member {
            return Ok(());
        }
        let space = match (is_patch, is_input) {
            (true, _) => Space::Patch,
            (_, true) => Space::Input,
            _ if value(Decoration::Index) == 1 => Space::SecondSource,
            _ => Space::Output,
        };
        let Some(location) = location else { return self.assign_members(entry, variable, space, ty) };
        let (count, element) = if ty.op() == op::TypeArray { (length_of(ty), ty.element()) } else { (1, ty) };
        let each = self.locations_in(variable, element)?;
        let claim = Claim { variable, space, location, component: value(Decoration::Component) };
        self.take(entry, claim, count, each, components_of(element))
    }

    fn assign_members(
        &mut self,
        entry: &EntryPoint<'m>,
        variable: Variable<'m>,
        space: Space,
        block: Type<'m>,
    ) -> Check {
        let cx = self.cx;
        if !cx.decorations.has(block.id(), Decoration::Block) {
            return Err(unassigned(cx, variable).vuid(if block.is_struct() { 4917 } else { 4916 }));
        }
        for (member, index) in block.members().zip(0..) {
            let Some(location) = self.member_decoration(block, index, Decoration::Location)? else {
                let message =
                    format!("neither {} nor member {index} of {} has a Location", cx.name(variable.id), cx.name(block));
                return Err(error(&LOCATION_ASSIGNMENT, block, message)
                    .vuid(4919)
                    .related(variable.inst, "the variable"));
            };
            let component = self.member_decoration(block, index, Decoration::Component)?.map_or(0, Decorated::value);
            let (locations, components) = (self.locations_in(variable, member)?, components_of(member));
            let leaves_gaps = member.is_array() && (1..COMPONENTS).contains(&components);
            let (count, each) = if leaves_gaps { (locations, 1) } else { (1, locations) };
            self.take(entry, Claim { variable, space, location, component }, count, each, components)?;
        }
        Ok(())
    }

    /// Groups may repeat a decoration, but not with another value.
    fn member_decoration(&self, block: Type<'m>, index: u32, kind: Decoration) -> Check<Option<Decorated<'m>>> {
        let mut all = self.cx.decorations.of_member(block.id(), index).filter(|decorated| decorated.kind == kind);
        let Some(first) = all.next() else { return Ok(None) };
        let is_from_group = |decorated: &Decorated| decorated.applier != decorated.inst;
        let Some(other) =
            all.find(|other| other.value() != first.value() && (is_from_group(other) || is_from_group(&first)))
        else {
            return Ok(Some(first));
        };
        let message = format!(
            "member {index} of {} has both {kind} {} and {}",
            self.cx.name(block),
            first.value(),
            other.value()
        );
        Err(error(&LOCATION_ASSIGNMENT, other.applier, message).related(first.applier, "the first"))
    }

    fn locations_in(&mut self, variable: Variable<'m>, ty: Type<'m>) -> Check<u64> {
        let cx = self.cx;
        self.count_locations(ty).map_err(|culprit| match find_within(cx, culprit.id(), Decoration::Location) {
            Some(location) if culprit.is_struct() => {
                let message =
                    format!("{} gets its location as a whole, so its members cannot have one", cx.name(culprit));
                error(&LOCATION_ASSIGNMENT, location.applier, message)
                    .vuid(4918)
                    .related(variable.inst, "in this variable")
            }
            _ => {
                let message =
                    format!("{} holds a {}, which cannot take a location", cx.name(variable.id), cx.name(culprit));
                error(&LOCATION_TYPE, variable.inst, message)
            }
        })
    }

    fn count_locations(&mut self, ty: Type<'m>) -> Result<u64, Type<'m>> {
        match ty.op() {
            // A Boolean breaks a rule of its own.
            op::TypeInt | op::TypeFloat | op::TypeBool => Ok(1),
            op::TypeVector | op::TypeVectorIdEXT => Ok(if ty.width() == 64 && ty.count() > Some(2) { 2 } else { 1 }),
            op::TypeMatrix => Ok(self.count_locations(ty.element())?.saturating_mul(ty.0.word(1).into())),
            op::TypeArray => Ok(self.count_locations(ty.element()).unwrap_or(0).saturating_mul(length_of(ty))),
            op::TypePointer if ty.storage_class() == Some(StorageClass::PhysicalStorageBuffer) => Ok(1),
            op::TypeStruct => {
                if let Some(&known) = self.structs.get(&ty.id()) {
                    return known;
                }
                let count = self.count_member_locations(ty);
                self.structs.insert(ty.id(), count);
                count
            }
            _ => Err(ty),
        }
    }

    fn count_member_locations(&mut self, ty: Type<'m>) -> Result<u64, Type<'m>> {
        if find_within(self.cx, ty.id(), Decoration::Location).is_some() {
            return Err(ty);
        }
        let mut sum = 0;
        for member in ty.members() {
            sum = self.count_locations(member)?.saturating_add(sum);
        }
        Ok(sum)
    }

    /// Takes `count` elements, `each` locations apart: so many components of each, or for 0 all of its locations.
    fn take(&mut self, entry: &EntryPoint<'m>, claim: Claim<'m>, count: u64, each: u64, components: u64) -> Check {
        let each = each.min(LOCATIONS);
        let firsts = (0..if each == 0 { 0 } else { count }).map(|at| u64::from(claim.location.value()) + at * each);
        for location in firsts.take_while(|&location| location < LOCATIONS) {
            let start = location * COMPONENTS + if components == 0 { 0 } else { claim.component.into() };
            let end = start.saturating_add(if components == 0 { each * COMPONENTS } else { components });
            self.take_components(entry, claim, start..end.min(LOCATIONS * COMPONENTS))?;
        }
        Ok(())
    }

    fn take_components(&mut self, entry: &EntryPoint<'m>, claim: Claim<'m>, slots: Range<u64>) -> Check {
        let owner = (claim.location.applier.handle(), claim.variable.id, claim.location.member);
        let holders = &mut self.taken[claim.space as usize];
        if (holders.len() as u64) < slots.end {
            holders.resize(slots.end.next_multiple_of(USUAL_LOCATIONS * COMPONENTS) as usize, NOBODY);
        }
        for slot in slots {
            let holder = &mut holders[slot as usize];
            // A variable that is listed twice does not overlap itself.
            if *holder != NOBODY && *holder != owner {
                return Err(overlap(self.cx, entry, claim, *holder, slot / COMPONENTS, slot % COMPONENTS));
            }
            *holder = owner;
        }
        Ok(())
    }
}

#[cold]
fn overlap(
    cx: &Context<'_>,
    entry: &EntryPoint<'_>,
    claim: Claim<'_>,
    holder: Holder,
    location: u64,
    component: u64,
) -> Finding {
    let vuid = match claim.variable.class {
        StorageClass::Input => 8721,
        StorageClass::Output => 8722,
        _ => 8723,
    };
    let (name, other) = (cx.name(claim.variable.id), cx.name(holder.1));
    let parties =
        if holder.1 == claim.variable.id { format!("two members of {name}") } else { format!("{other} and {name}") };
    let message = format!("{parties} both take component {component} of {} location {location}", claim.variable.class);
    let finding = error(&LOCATION_OVERLAP, claim.location.applier, message).vuid(vuid);
    finding.related(holder.0, "the other location").related(entry.inst, format!("in {}", describe_entry(entry)))
}
