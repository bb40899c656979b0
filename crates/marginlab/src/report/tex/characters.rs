//! Text that any LaTeX prints as it is, with no package.

use marginlab_io::text;

/// Raised and lowered characters, with what they stand for.
const SCRIPTS: [(&str, &str, &str); 2] = [
    ("\\textsuperscript", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁱᵈᵏᵐⁿᵗᵀ", "0123456789+−()idkmntT"),
    ("\\textsubscript", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₙₜ", "0123456789+−ijknt"),
];

/// Each character, followed by what sets it in a formula.
const SYMBOLS: &str = r"< < > > | | − - × \times · \cdot ⋅ \cdot ÷ \div ± \pm ∓ \mp ‖ \| √ \surd ∞ \infty
    ≤ \leq ≥ \geq ≠ \neq ≈ \approx ∼ \sim ≃ \simeq ≅ \cong ≡ \equiv ∝ \propto ≪ \ll ≫ \gg ∈ \in ∉ \notin
    ⊂ \subset ⊆ \subseteq ∪ \cup ∩ \cap ∅ \emptyset ∀ \forall ∃ \exists ¬ \neg ∧ \wedge ∨ \vee ⊥ \perp
    ⊤ \top ⊕ \oplus ⊗ \otimes ∘ \circ ∗ * ⋆ \star • \bullet ∑ \sum ∏ \prod ∫ \int ∂ \partial ∇ \nabla
    ℓ \ell → \rightarrow ← \leftarrow ↔ \leftrightarrow ⇒ \Rightarrow ↑ \uparrow ↓ \downarrow
    ⟨ \langle ⟩ \rangle ⌊ \lfloor ⌋ \rfloor ⌈ \lceil ⌉ \rceil ′ {}' ° {}^\circ † \dagger … \ldots
    ½ \frac12 ¼ \frac14 ¾ \frac34 ℝ \mathbf{R} ℕ \mathbf{N} ℤ \mathbf{Z}
    α \alpha β \beta γ \gamma δ \delta ε \varepsilon ϵ \epsilon ζ \zeta η \eta θ \theta ϑ \vartheta
    ι \iota κ \kappa λ \lambda μ \mu µ \mu ν \nu ξ \xi ο o π \pi ρ \rho ϱ \varrho σ \sigma ς \varsigma
    τ \tau υ \upsilon φ \varphi ϕ \phi χ \chi ψ \psi ω \omega
    Α \mathrm{A} Β \mathrm{B} Γ \Gamma Δ \Delta ∆ \Delta Ε \mathrm{E} Ζ \mathrm{Z} Η \mathrm{H} Θ \Theta
    Ι \mathrm{I} Κ \mathrm{K} Λ \Lambda Μ \mathrm{M} Ν \mathrm{N} Ξ \Xi Ο \mathrm{O} Π \Pi Ρ \mathrm{P}
    Σ \Sigma Τ \mathrm{T} Υ \Upsilon Φ \Phi Χ \mathrm{X} Ψ \Psi Ω \Omega";

/// The Latin letters that LaTeX's default fonts cannot build.
const RARE_LETTERS: &str = "ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ";

/// The widths of Computer Modern's characters in em, rounded up. Any other is taken as the widest.
const WIDTHS: [(f64, &str); 6] = [
    (0.28, "il.,:;!'[]|"),
    (0.34, " fj-"),
    (0.4, "rst()I⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉"),
    (0.5, "0123456789acegoz/_*?–$"),
    (0.56, "bdhknpquvxyJS"),
    (0.79, "wABCDEFGHKLNOPQRTUVXYZ=+−×<>&"),
];
const WIDEST: f64 = 1.03;
/// Of a code point in brackets, such as `[U+5B57]`.
const CODE_POINT_WIDTH: f64 = 5.5;

/// The text as LaTeX's source.
pub(super) fn typeset(text: &str) -> String {
    let (mut typeset, mut previous) = (String::new(), None);
    for c in text::one_line(text).chars() {
        typeset += &match c {
            // These would be read as an argument of the rule or line break before them.
            '[' | '*' | '(' if typeset.trim().is_empty() => format!("{{{c}}}"),
            // These would merge with the one before.
            '-' | '\'' | ',' if previous == Some(c) => format!("{{}}{c}"),
            // Only XeLaTeX and LuaLaTeX can set any character. pdfLaTeX would stop at it.
            _ => source(c).unwrap_or_else(|| {
                format!("\\ifdefined\\Umathchar {c}\\else{{[}}U+{:04X}]\\fi{{}}", u32::from(c))
            }),
        };
        previous = Some(c);
    }
    typeset
}

/// What sets a character under pdfLaTeX, if anything does.
fn source(c: char) -> Option<String> {
    Some(match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '`' => "\\`{}".to_owned(),
        '"' => "\\texttt{\"}".to_owned(),
        '–' => "\\textendash{}".to_owned(),
        _ if c.is_whitespace() => " ".to_owned(),
        '—' | '‘' | '’' | '“' | '”' | '£' | '§' => c.to_string(),
        'À'..='ſ' if c.is_alphabetic() && !RARE_LETTERS.contains(c) => c.to_string(),
        _ if c.is_ascii() && !"<>|".contains(c) => c.to_string(),
        _ => return script(c).or_else(|| symbol(c)),
    })
}

fn script(c: char) -> Option<String> {
    SCRIPTS.iter().find_map(|(command, scripts, plain)| {
        let (_, plain) = scripts.chars().zip(plain.chars()).find(|pair| pair.0 == c)?;
        Some(format!("{command}{{{}}}", source(plain)?))
    })
}

fn symbol(c: char) -> Option<String> {
    let words = || SYMBOLS.split_whitespace();
    let mut pairs = words().step_by(2).zip(words().skip(1).step_by(2));
    pairs.find(|(character, _)| character.starts_with(c)).map(|(_, formula)| format!("${formula}$"))
}

/// The most that the text can take up, in em.
pub(super) fn width(text: &str) -> f64 {
    let width = |c: char| match WIDTHS.iter().find(|(_, characters)| characters.contains(c)) {
        Some(&(width, _)) => width,
        None if source(c).is_some() => WIDEST,
        None => CODE_POINT_WIDTH,
    };
    text.chars().map(width).sum()
}
