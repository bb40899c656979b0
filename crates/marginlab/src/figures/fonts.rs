//! Which font draws which part of a text.
//!
//! The embedded font comes first, so that the usual figure is the same on every machine. The
//! system's fonts are loaded only when it lacks a glyph. There is no bold: svg2pdf writes several
//! fonts in an order that changes from run to run, and a PDF should not.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use ab_glyph::{Font, FontRef, GlyphId};
use foldhash::HashMap;
use resvg::usvg::fontdb::{self, Database, ID, Query, Source};

const EMBEDDED_FAMILY: &str = "DejaVu Sans";
/// For a viewer of an SVG that lacks the embedded font. Verdana has nearly the same widths.
const SUBSTITUTES: &str = "Verdana, sans-serif";
/// From Hebrew on, a letter's form or place may depend on its neighbours.
const FIRST_COMPLEX: char = '\u{590}';
/// Superscripts, punctuation and mathematics, which stand alone as Latin letters do.
const SYMBOLS: std::ops::Range<char> = '\u{1d00}'..'\u{2c00}';

static EMBEDDED: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(dejavu::sans::regular()).expect("the embedded font is valid")
});
static EMBEDDED_ONLY: LazyLock<Arc<Database>> = LazyLock::new(|| with_embedded(Database::new()));
static SYSTEM: LazyLock<System> = LazyLock::new(System::load);

fn with_embedded(mut database: Database) -> Arc<Database> {
    database.load_font_source(Source::Binary(Arc::new(dejavu::sans::regular())));
    Arc::new(database)
}

fn embedded_has(character: char) -> bool {
    EMBEDDED.glyph_id(character).0 != 0
}

fn is_complex(character: char) -> bool {
    character >= FIRST_COMPLEX && !SYMBOLS.contains(&character)
}

struct Family {
    name: String,
    face: ID,
}

struct System {
    database: Arc<Database>,
    /// The most fitting first.
    families: Vec<Family>,
    /// Whether a face draws a character. To find out, its file must be opened.
    known: Mutex<HashMap<(ID, char), bool>>,
}

impl System {
    fn load() -> Self {
        let mut database = Database::new();
        database.load_system_fonts();
        let faces = database.faces().filter_map(|face| Some((face.id, face.families.first()?)));
        let faces = Vec::from_iter(faces.map(|(id, (name, _))| (id, name.clone())));
        let mut names = Vec::new();
        for (id, name) in faces {
            // The last resort of macOS has a box for every character.
            if name == EMBEDDED_FAMILY || name.contains("LastResort") || name.contains('\'') {
                database.remove_face(id);
            } else {
                names.push(name);
            }
        }
        // Fonts for Chinese come in regional forms, of which SC has the most readers.
        names.sort_by_cached_key(|name| {
            (name.contains("Mono"), !name.contains("Sans"), !name.ends_with(" SC"), name.clone())
        });
        names.dedup();
        let family = |name: String| {
            let families = &[fontdb::Family::Name(&name)];
            let face = database.query(&Query { families, ..Query::default() })?;
            Some(Family { name, face })
        };
        let families = names.into_iter().filter_map(family).collect();
        Self { database: with_embedded(database), families, known: Mutex::default() }
    }

    fn has(&self, family: &Family, character: char) -> bool {
        let face = family.face;
        let draws = |file: &[u8], index: u32| {
            FontRef::try_from_slice_and_index(file, index).is_ok_and(|font| {
                let glyph = font.glyph_id(character);
                // A font of pictures has no outlines, and would leave a blank.
                let is_picture = font.glyph_raster_image2(glyph, u16::MAX).is_some();
                glyph.0 != 0 && (!is_picture || font.outline(glyph).is_some())
            })
        };
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        *known
            .entry((face, character))
            .or_insert_with(|| self.database.with_face_data(face, draws).unwrap_or(false))
    }
}

/// A part of a text that one font draws. Each is shaped alone, by the rules of its own script.
#[derive(Clone, Copy)]
pub(super) struct Stretch<'a> {
    pub text: &'a str,
    /// None for the embedded font.
    family: Option<&'static str>,
}

/// The text, divided among the fonts.
pub(super) fn stretches(text: &str) -> Vec<Stretch<'_>> {
    let mut stretches = Vec::new();
    let mut push = |text, family| stretches.push(Stretch { text, family });
    let mut rest = text;
    while let Some((place, family)) = first_fallback(rest) {
        // The font takes the whole phrase, so that its letters join and its words keep their order.
        let stops = |c: char| (c.is_alphabetic() && !is_complex(c)) || !SYSTEM.has(family, c);
        let is_neutral = |c: char| !is_complex(c) && embedded_has(c);
        let before = rest[..place].rsplit(stops).next().unwrap_or_default();
        let start = place - before.trim_start_matches(is_neutral).len();
        let next = rest.ceil_char_boundary(place + 1);
        let after = rest[next..].split(stops).next().unwrap_or_default();
        let end = next + after.trim_end_matches(is_neutral).len();
        push(&rest[..start], None);
        push(&rest[start..end], Some(family.name.as_str()));
        rest = &rest[end..];
    }
    push(rest, None);
    stretches.retain(|stretch| !stretch.text.is_empty());
    stretches
}

/// The place of the first character that only a font of the system has, and that font.
fn first_fallback(text: &str) -> Option<(usize, &'static Family)> {
    let mut lacking = text.char_indices().filter(|&(_, c)| !embedded_has(c));
    lacking.find_map(|(place, character)| {
        Some((place, SYSTEM.families.iter().find(|family| SYSTEM.has(family, character))?))
    })
}

impl Stretch<'_> {
    /// The value of an SVG's `font-family`.
    pub fn families(self) -> String {
        let own = self.family.map(|name| format!("'{name}', ")).unwrap_or_default();
        format!("{own}{EMBEDDED_FAMILY}, {SUBSTITUTES}")
    }

    pub fn needs_system(self) -> bool {
        self.family.is_some()
    }

    /// Its characters that no font has.
    pub fn missing(self) -> impl Iterator<Item = char> {
        self.text.chars().filter(move |&c| self.family.is_none() && !embedded_has(c))
    }

    /// Whether only shaping can tell its width.
    pub fn is_shaped(self) -> bool {
        self.needs_system() || (self.text.contains(is_complex) && self.missing().next().is_none())
    }

    /// Its width at a size of 1 in the embedded font, letter by letter.
    pub fn unshaped_width(self) -> f64 {
        // A viewer of an SVG may have a glyph that is missing here, and few are wider than 1.
        let width = |character| match EMBEDDED.glyph_id(character) {
            GlyphId(0) => 1.0,
            glyph => advance(&EMBEDDED, glyph),
        };
        self.text.chars().map(width).sum()
    }
}

fn advance(font: &FontRef, glyph: GlyphId) -> f64 {
    f64::from(font.h_advance_unscaled(glyph) / font.units_per_em().unwrap_or(1.0))
}

/// The widths of some glyphs of a face, at a size of 1.
pub(super) fn advances(
    database: &Database,
    face: ID,
    glyphs: impl Iterator<Item = u16>,
) -> Vec<f64> {
    let measure = |file: &[u8], index: u32| {
        let font = FontRef::try_from_slice_and_index(file, index).ok()?;
        Some(glyphs.map(|glyph| advance(&font, GlyphId(glyph))).collect())
    };
    database.with_face_data(face, measure).flatten().unwrap_or_default()
}

/// The embedded font, and the system's if they are needed.
pub(super) fn database(needs_system: bool) -> Arc<Database> {
    if needs_system { SYSTEM.database.clone() } else { EMBEDDED_ONLY.clone() }
}
