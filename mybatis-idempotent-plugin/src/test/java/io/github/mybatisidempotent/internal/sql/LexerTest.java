package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LexerTest {
  /** Each token is shown after the first letter of its kind. ¶ is a line feed, and ¬ a return. */
  @ParameterizedTest
  @CsvSource(
      delimiterString = "->",
      quoteCharacter = '~',
      textBlock =
          """
          H2         -> az AZ _09 é$           -> W:az W:AZ W:_09 W:é$
          H2         -> 1.5e+3 2E-9 .5 7e      -> V:1.5e+3 V:2E-9 V:.5 V:7 W:e
          MYSQL      -> 2fa 2.0WHERE 1e3       -> W:2fa V:2.0 W:WHERE V:1e3
          MYSQL      -> t.2fa t .5 set.1       -> M:t S:. M:2fa W:t V:.5 M:set S:. M:1
          POSTGRESQL -> t.set                  -> W:t S:. M:set
          MYSQL      -> @a.b @ $a$ b           -> V:@a.b S:@ W:$a$ W:b
          POSTGRESQL -> @a `b                  -> S:@ W:a S:` W:b
          H2         -> @a.b `c``d` "e""f"     -> V:@a S:. M:b Q:`c``d` Q:"e""f"
          POSTGRESQL -> $a$ $b$ $a$ $$x$$ $c   -> V:$a$ $b$ $a$ V:$$x$$ W:$c
          H2         -> $a$ $$$$               -> W:$a$ V:$$$$
          POSTGRESQL -> e'\\'' E'a' 'b' e      -> V:e'\\'' V:E'a' V:'b' W:e
          POSTGRESQL -> E'a' --c¶ '\\'' b      -> V:E'a' --c¶ '\\'' W:b
          POSTGRESQL -> E'a'¬'\\''¶b           -> V:E'a'¬'\\'' W:b
          MYSQL      -> E'a' U&'b'             -> W:E V:'a' W:U S:& V:'b'
          POSTGRESQL -> U&'a' u&"b" U&c        -> V:U&'a' Q:u&"b" W:U S:& W:c
          MYSQL      -> a--b -- c¬d¶e #f¶g     -> W:a S:- S:- W:b W:e W:g
          POSTGRESQL -> a--b¬c # d // e        -> W:a W:c S:# W:d S:/ S:/ W:e
          H2         -> a // b¶c / d           -> W:a W:c S:/ W:d
          POSTGRESQL -> a /*/* b */ c */ d /**/ -> W:a W:d
          MYSQL      -> a /* /* b */ c         -> W:a W:c
          MYSQL      -> /*!50000 a*/ /*!1234*/ /*M! b */ -> W:a V:1234
          MARIADB    -> /*M!1000001 (a)*/      -> V:1 O:( W:a C:)
          POSTGRESQL -> ?? ? [{}]              -> S:?? P:? O:[ O:{ C:} C:]
          """)
  void splitsAsTheDatabaseDoes(Syntax syntax, String sql, String expected) {
    Tokens t = Lexer.lex(withLineEnds(sql), syntax, Escapes.NONE);

    assertThat(
            IntStream.range(0, t.size())
                .mapToObj(i -> t.kind(i).name().charAt(0) + ":" + t.text(i))
                .collect(Collectors.joining(" ")))
        .isEqualTo(withLineEnds(expected));
  }

  private static String withLineEnds(String text) {
    return text.replace('¶', '\n').replace('¬', '\r');
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/*! ? */",
        "/*! ; */",
        "/*! ( */ )",
        "( /*! )( */ )",
        "[ /*! ][ */ ]",
        "{ /*! }{ */ }",
        "/*! ' */ '"
      })
  void executableCommentMustBeWholeInItself(String sql) {
    assertThatThrownBy(() -> Lexer.lex(sql, Syntax.MYSQL, Escapes.NONE))
        .hasMessageContaining("An executable comment holds");
  }
}
