//! The metadata for the elements and resources that an example's comments describe.

use spvdx_model::dxil::*;

use super::list;

/// The comment that declares a resource of each class, and the start of its handle's name.
pub const CLASS_KEYS: [&str; 4] = ["srv", "uav", "cbuffer", "sampler"];

/// The type of a resource that names none.
pub const RESOURCE_TYPE: &str = "%Resource";

/// A first word, then `key=value` words.
#[derive(Clone, Copy)]
pub struct Settings<'t>(pub &'t str);

impl<'t> Settings<'t> {
    fn first(self) -> &'t str {
        self.0.split(' ').next().unwrap_or_default()
    }

    fn get(self, key: &str) -> Option<&'t str> {
        self.0.split(' ').find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }

    fn number(self, key: &str, default: u32) -> u32 {
        self.get(key).and_then(|number| number.parse::<i32>().ok()).map_or(default, i32::cast_unsigned)
    }
}

/// An enumerant by its name or its number.
fn named<T: Copy>(word: Option<&str>, names: &[(T, &str)], numbered: fn(u32) -> T) -> Option<T> {
    let word = word?;
    names.iter().find(|(_, name)| *name == word).map(|(value, _)| *value).or(word.parse().ok().map(numbered))
}

fn component_type(settings: Settings<'_>) -> ComponentType {
    named(settings.get("type"), ComponentType::NAMED, ComponentType).unwrap_or(ComponentType::F32)
}

pub fn element(id: u32, settings: Settings<'_>) -> String {
    let (name, ty, rows) = (settings.first(), component_type(settings).0, settings.number("rows", 1));
    let kind =
        named(settings.get("kind"), SemanticKind::NAMED, SemanticKind).unwrap_or(SemanticKind::from_semantic(name)).0;
    let mode = named(settings.get("mode"), InterpolationMode::NAMED, InterpolationMode).unwrap_or_default().0;
    let indices = list((settings.number("index", 0)..).take(rows as usize).map(|index| format!("i32 {index}")));
    let [columns, row, column] =
        [("columns", 4), ("row", id), ("column", 0)].map(|(key, default)| settings.number(key, default).cast_signed());
    let stream = list(settings.get("stream").map(|stream| format!("i32 0, i32 {stream}")).into_iter());
    let shape = format!("i32 {rows}, i8 {columns}, i32 {row}, i8 {column}");
    format!("!{{i32 {id}, !\"{name}\", i8 {ty}, i8 {kind}, {indices}, i8 {mode}, {shape}, {stream}}}")
}

pub struct ResourceRecord<'t> {
    pub resource: Resource,
    position: u32,
    symbol: Option<&'t str>,
}

pub fn resource(class: ResourceClass, position: u32, settings: Settings<'_>) -> ResourceRecord<'_> {
    let (first, flag) = (Some(settings.first()), |key| settings.number(key, 0) != 0);
    let resource = Resource {
        class,
        id: settings.number("id", position),
        lower_bound: settings.number("register", position),
        range_size: settings.number("count", 1),
        kind: match class {
            ResourceClass::CBuffer => ResourceKind::CBuffer,
            ResourceClass::Sampler => ResourceKind::Sampler,
            _ => named(first, ResourceKind::NAMED, ResourceKind).unwrap_or_default(),
        },
        component_type: component_type(settings),
        components: 1,
        sample_count: settings.number("samples", 0),
        stride: settings.number("stride", 4),
        feedback_type: SamplerFeedbackType(settings.number("feedback", 0)),
        is_globally_coherent: flag("coherent"),
        is_reorder_coherent: flag("reorder"),
        is_rasterizer_ordered: flag("ordered"),
        has_counter: flag("counter"),
        size: settings.number("size", 16),
        sampler_kind: named(first.filter(|_| class == ResourceClass::Sampler), SamplerKind::NAMED, SamplerKind)
            .unwrap_or_default(),
        ..Resource::default()
    };
    ResourceRecord { resource, position, symbol: settings.0.split_once("symbol=").map(|(_, symbol)| symbol) }
}

impl ResourceRecord<'_> {
    pub fn metadata(&self) -> String {
        let Resource { id, lower_bound, kind, .. } = self.resource;
        let (it, count) = (&self.resource, self.resource.range_size.cast_signed());
        let symbol = match self.symbol {
            Some(symbol) => symbol.into(),
            None if count == 1 => format!("{RESOURCE_TYPE}* undef"),
            None => format!("[{} x {RESOURCE_TYPE}]* undef", count.max(0)),
        };
        let property = match kind {
            ResourceKind::RawBuffer => None,
            ResourceKind::StructuredBuffer => Some(format!("i32 1, i32 {}", it.stride)),
            _ if kind.is_feedback() => Some(format!("i32 2, i32 {}", it.feedback_type.0)),
            _ => Some(format!("i32 0, i32 {}", it.component_type.0)),
        };
        let properties = list(property.into_iter().chain(it.is_reorder_coherent.then(|| "i32 4, i1 true".into())));
        let rest = match it.class {
            ResourceClass::Srv => format!("i32 {}, i32 {}, {properties}", kind.0, it.sample_count),
            ResourceClass::Uav => {
                let (coherent, counter, ordered) = (it.is_globally_coherent, it.has_counter, it.is_rasterizer_ordered);
                format!("i32 {}, i1 {coherent}, i1 {counter}, i1 {ordered}, {properties}", kind.0)
            }
            ResourceClass::CBuffer => format!("i32 {}, null", it.size),
            _ => format!("i32 {}, null", it.sampler_kind.0),
        };
        format!("!{{i32 {id}, {symbol}, !\"\", i32 0, i32 {lower_bound}, i32 {count}, {rest}}}")
    }

    pub fn handle_name(&self) -> String {
        format!("%{}{}", CLASS_KEYS[self.resource.class.0 as usize], self.position)
    }

    /// The instructions that make its handle, in the way of a shader model.
    pub fn make_handle(&self, minor: u32) -> String {
        const CALL: &str = "call %dx.types.Handle @dx.op.";
        let (name, class, first) = (self.handle_name(), self.resource.class.0, self.resource.lower_bound);
        if minor < 6 {
            return format!(
                "  {name} = {CALL}createHandle(i32 57, i8 {class}, i32 {}, i32 {first}, i1 false)\n",
                self.position
            );
        }
        let (last, ResourceProperties([kind, detail])) = (self.resource.upper_bound(), self.resource.properties());
        let binding = format!("%dx.types.ResBind {{ i32 {first}, i32 {}, i32 0, i8 {class} }}", last.cast_signed());
        let properties = format!("%dx.types.ResourceProperties {{ i32 {kind}, i32 {detail} }}");
        format!(
            "  {name}.bound = {CALL}createHandleFromBinding(i32 217, {binding}, i32 {first}, i1 false)\n  \
             {name} = {CALL}annotateHandle(i32 216, %dx.types.Handle {name}.bound, {properties})\n"
        )
    }
}
