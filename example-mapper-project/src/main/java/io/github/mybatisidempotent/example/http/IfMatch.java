package io.github.mybatisidempotent.example.http;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** The If-Match header of RFC 9110, section 13.1.1, for ETags that are row versions. */
public final class IfMatch {
  private static final Pattern TAG = Pattern.compile("(?:W/)?\"[\\x21\\x23-\\x7E\\x80-\\xFF]*+\"");
  private static final Pattern LIST =
      Pattern.compile("[ \\t,]*+(?:" + TAG + "[ \\t]*+(?:,[ \\t,]*+|\\z))*+");
  private static final String ANY = "*";

  private final String value;

  private IfMatch(String value) {
    if (!value.equals(ANY) && !LIST.matcher(value).matches()) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST, "If-Match must be * or a list of ETags, each with its quotes.");
    }
    this.value = value;
  }

  /** Returns the ETag of a version. */
  public static String tag(long version) {
    return "\"" + version + "\"";
  }

  /** Reads the header. A request without one passes every check. */
  public static IfMatch optional(HttpHeaders headers) {
    List<String> lines = headers.getOrEmpty(HttpHeaders.IF_MATCH);
    return new IfMatch(lines.isEmpty() ? ANY : String.join(",", lines));
  }

  /** Reads the header, or answers 428. */
  public static IfMatch required(HttpHeaders headers) {
    if (headers.getOrEmpty(HttpHeaders.IF_MATCH).isEmpty()) {
      throw new ResponseStatusException(
          HttpStatus.PRECONDITION_REQUIRED, "Send the ETag that you read in an If-Match header.");
    }
    return optional(headers);
  }

  /** Answers 412 unless the header allows this version. A weak tag never does. */
  public void check(long version) {
    if (!value.equals(ANY)
        && TAG.matcher(value).results().map(MatchResult::group).noneMatch(tag(version)::equals)) {
      throw new ResponseStatusException(
          HttpStatus.PRECONDITION_FAILED,
          "If-Match does not have the current ETag. Read again, and redo your edit.");
    }
  }
}
