//! How deeply a file nests, told from its tokens, since the parser would take any amount of stack.

use ruff_python_ast::token::TokenKind as Token;
use ruff_python_parser::Mode;
use ruff_python_parser::lexer::lex;

use crate::facts::MAX_DEPTH;

/// No less than the depth of the syntax tree: each operator since the last separator may add a level. Nothing
/// if that is past the limit.
pub fn depth(text: &str) -> Option<usize> {
    let mut lexer = lex(text, Mode::Module);
    // What opened each block, bracket and list of a lambda's parameters, and how deep that is.
    let mut open: Vec<(Token, usize)> = Vec::new();
    let (mut depth, mut deepest) = (0, 0);
    while deepest <= MAX_DEPTH {
        match lexer.next_token() {
            Token::EndOfFile => return Some(deepest),
            Token::Name | Token::String | Token::Comment | Token::NonLogicalNewline => {}
            Token::Comma | Token::Semi | Token::Newline => depth = open.last().map_or(0, |it| it.1),
            token @ (Token::Indent | Token::Lpar | Token::Lsqb | Token::Lbrace | Token::Lambda) => {
                depth += 1;
                open.push((token, depth));
            }
            Token::Colon => _ = open.pop_if(|it| it.0 == Token::Lambda),
            Token::Dedent => depth = open.pop().map_or(0, |it| it.1 - 1),
            Token::Rpar | Token::Rsqb | Token::Rbrace => {
                depth = open.pop_if(|it| it.0 != Token::Indent).map_or(depth, |it| it.1);
            }
            _ => depth += 1,
        }
        deepest = deepest.max(depth);
    }
    None
}
