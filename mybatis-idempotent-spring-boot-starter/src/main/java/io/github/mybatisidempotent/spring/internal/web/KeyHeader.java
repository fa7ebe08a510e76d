package io.github.mybatisidempotent.spring.internal.web;

import io.github.mybatisidempotent.spring.InvalidKeyHeaderException;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code Idempotency-Key}: a string of RFC 8941, or the same without its quotes. */
final class KeyHeader {
  static final String FORM =
      "Send one Idempotency-Key header, such as a UUID, with 1 to 255 printable ASCII characters."
          + " Put it in quotes if it has a space, a comma, a quote or a backslash.";

  private static final int MAX_LENGTH = 255;
  private static final String TEXT = "(?:[ -~&&[^\"\\\\]]|\\\\[\"\\\\])*+";

  /** The draft defines none, so they are ignored. */
  private static final String PARAMETERS =
      "(?:; *+[a-z*][a-z0-9_.*-]*+(?:=(?:\"" + TEXT + "\"|[!-~&&[^\",;\\\\]]++))?+)*+";

  private static final Pattern QUOTED = Pattern.compile("\"(" + TEXT + ")\"" + PARAMETERS);
  private static final Pattern BARE = Pattern.compile("[!-~&&[^\",\\\\]]++");
  private static final Pattern ESCAPE = Pattern.compile("\\\\(.)");

  private KeyHeader() {}

  static String read(String handler, Servlets.Request request) {
    List<String> lines = Collections.list(request.getHeaders("Idempotency-Key"));
    if (lines.size() != 1) {
      throw refusal(handler, lines.isEmpty() ? "missing" : "repeated");
    }
    String line = lines.get(0).strip();
    Matcher quoted = QUOTED.matcher(line);
    String key = "";
    if (quoted.matches()) {
      key = ESCAPE.matcher(quoted.group(1)).replaceAll("$1");
    } else if (BARE.matcher(line).matches()) {
      key = line;
    }
    if (key.isEmpty() || key.length() > MAX_LENGTH) {
      throw refusal(handler, "malformed");
    }
    return key;
  }

  private static InvalidKeyHeaderException refusal(String handler, String fault) {
    return new InvalidKeyHeaderException(handler + ": The request's key is " + fault + ". " + FORM);
  }
}
