package io.github.mybatisidempotent.internal.mybatis;

import io.github.mybatisidempotent.internal.sql.Mentions;
import io.github.mybatisidempotent.internal.sql.SchemaChoice;
import io.github.mybatisidempotent.internal.sql.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.parsing.GenericTokenParser;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.scripting.xmltags.ChooseSqlNode;
import org.apache.ibatis.scripting.xmltags.DynamicSqlSource;
import org.apache.ibatis.scripting.xmltags.ForEachSqlNode;
import org.apache.ibatis.scripting.xmltags.IfSqlNode;
import org.apache.ibatis.scripting.xmltags.MixedSqlNode;
import org.apache.ibatis.scripting.xmltags.StaticTextSqlNode;
import org.apache.ibatis.scripting.xmltags.TextSqlNode;
import org.apache.ibatis.scripting.xmltags.TrimSqlNode;
import org.apache.ibatis.scripting.xmltags.VarDeclSqlNode;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** A statement's SQL as far as it shows without arguments. */
public final class SqlTemplate {
  private static final int MAX_BRANCHES = 16;

  private static final int ALL = -1;

  /** All branches, each as a statement of its own. */
  private static final int APART = -2;

  private static final Pattern VARIABLE = Pattern.compile("[#$]\\{[^}]*}");
  private static final Pattern STARTS_A_WRITE =
      Pattern.compile("(?i)\\s*(INSERT|UPDATE|DELETE|REPLACE|MERGE)\\s");
  private static final Pattern MAY_HOLD_ANOTHER =
      Pattern.compile("(?i);\\s*+[^;]|\\bTABLE\\s*[(/-]");

  /**
   * SQL in which every {@code <if>} holds, every loop runs once, and each <code>${...}</code> that
   * is no value is {@link TableName#UNKNOWN}.
   *
   * @param paths what each placeholder binds; those of a loop's element start with __frch_
   */
  public record Draft(String sql, List<String> paths) {}

  /** All its text, whichever branches a call takes. */
  public final String text;

  public final Variables variables;

  private final Configuration configuration;
  private final SqlSource source;
  private final @Nullable Object root;
  private final Map<String, Set<String>> binds = new HashMap<>();
  private final Map<String, Set<String>> loops = new HashMap<>();
  private int branches = 1;

  private SqlTemplate(Configuration configuration, SqlSource source, @Nullable String fixed) {
    this.configuration = configuration;
    this.source = source;
    root = fixed != null ? null : configuration.newMetaObject(source).getValue("rootSqlNode");
    text = fixed != null ? fixed : write(root, ALL);
    variables = fixed != null ? Variables.NONE : new Variables(text, binds, loops);
  }

  /** Null if a provider or another language writes the SQL. */
  public static @Nullable SqlTemplate of(MappedStatement statement) {
    SqlSource source = statement.getSqlSource();
    String fixed = MyBatisInternals.staticSql(source);
    return fixed != null || source.getClass() == DynamicSqlSource.class
        ? new SqlTemplate(statement.getConfiguration(), source, fixed)
        : null;
  }

  public boolean isStatic() {
    return root == null;
  }

  /** Whether a call can put any text into it. */
  public boolean takesText() {
    return root != null && text.contains("${");
  }

  /** What any of its statements or branches does to the connection's schema. */
  public SchemaChoice schemaChoice() {
    if (!SchemaChoice.mayBeIn(text)) {
      return SchemaChoice.NONE;
    }
    // A branch may be a whole statement, or a part of one that excludes the others.
    return Stream.concat(Stream.of(text, write(root, APART)), drafts().stream().map(Draft::sql))
        .map(sql -> VARIABLE.matcher(sql).replaceAll(TableName.UNKNOWN))
        .distinct()
        .map(SchemaChoice::in)
        .max(Comparator.naturalOrder())
        .orElse(SchemaChoice.NONE);
  }

  /** The text that every call starts with. */
  public String fixedStart() {
    if (root == null) {
      return text;
    }
    StringBuilder start = new StringBuilder();
    Object contents =
        root instanceof MixedSqlNode
            ? configuration.newMetaObject(root).getValue("contents")
            : null;
    for (Object node : contents instanceof List<?> nodes ? nodes : List.of()) {
      if (!(node instanceof StaticTextSqlNode
          || node instanceof TextSqlNode
          || node instanceof VarDeclSqlNode)) {
        break;
      }
      start.append(write(node, 0)).append(' ');
    }
    return start.toString().split("\\$\\{", 2)[0];
  }

  /** Whether each of its branches is one SELECT, with no room for a write. */
  public boolean onlyReads() {
    return Mentions.startsWithSelect(text)
        && !takesText()
        && !mayHoldAnother()
        && (Mentions.startsWithSelect(fixedStart()) || !Mentions.namesAWrite(text));
  }

  /** Whether its own text has room for a second statement. */
  public boolean mayHoldAnother() {
    return MAY_HOLD_ANOTHER.matcher(text).find();
  }

  /**
   * One with the first branch of each {@code <choose>}, one with the second, and so on. Several
   * {@code <if>}s that each start a write are branches too.
   */
  public List<Draft> drafts() {
    if (root == null) {
      return List.of(
          new Draft(
              text,
              Objects.requireNonNullElse(
                      source.getBoundSql(null).getParameterMappings(), List.<ParameterMapping>of())
                  .stream()
                  .map(ParameterMapping::getProperty)
                  .toList()));
    }
    List<Draft> drafts = new ArrayList<>();
    for (int branch = 0; branch < Math.min(branches, MAX_BRANCHES); branch++) {
      List<String> paths = new ArrayList<>();
      String values = Variables.TEXT_VALUE.matcher(write(root, branch)).replaceAll("= #{$2}");
      String marked = new GenericTokenParser("${", "}", unused -> TableName.UNKNOWN).parse(values);
      GenericTokenParser placeholders =
          new GenericTokenParser(
              "#{",
              "}",
              content -> {
                paths.add(variables.resolve(content.split("[,:]", 2)[0].strip()));
                return "?";
              });
      drafts.add(new Draft(placeholders.parse(marked), paths));
    }
    return drafts;
  }

  /** With a negative branch, it writes them all. */
  private String write(@Nullable Object node, int branch) {
    if (node instanceof List<?> nodes) {
      return join(nodes, branch);
    }
    if (node == null) {
      return "";
    }
    MetaObject parts = configuration.newMetaObject(node);
    if (node instanceof ChooseSqlNode) {
      List<Object> choices = new ArrayList<>((List<?>) parts.getValue("ifSqlNodes"));
      Optional.ofNullable(parts.getValue("defaultSqlNode")).ifPresent(choices::add);
      branches = Math.max(branches, choices.size());
      return write(
          branch < 0 || choices.isEmpty()
              ? choices
              : choices.get(Math.min(branch, choices.size() - 1)),
          branch);
    }
    String content =
        parts.hasGetter("contents")
            ? write(parts.getValue("contents"), branch)
            : text(parts, "text");
    if (node instanceof VarDeclSqlNode && branch == ALL) {
      note(binds, text(parts, "name"), text(parts, "expression"));
    }
    if (node instanceof ForEachSqlNode) {
      String item = text(parts, "item");
      if (branch == ALL) {
        note(loops, item, text(parts, "collectionExpression"));
      }
      return text(parts, "open")
          + " "
          + content.replaceAll(
              "#\\{\\s*(?=" + Pattern.quote(item) + "[.,:\\s}])", "#{" + Variables.OF_LOOP)
          + " "
          + text(parts, "close");
    }
    if (node instanceof IfSqlNode && branch == APART) {
      return ";" + content + "\n;";
    }
    return node instanceof TrimSqlNode ? trim(content.strip(), parts) : content;
  }

  private String join(List<?> nodes, int branch) {
    List<String> parts = new ArrayList<>();
    List<Integer> writes = new ArrayList<>();
    for (Object node : nodes) {
      String part = write(node, branch);
      if (node instanceof IfSqlNode && STARTS_A_WRITE.matcher(part).lookingAt()) {
        writes.add(parts.size());
      }
      parts.add(part);
    }
    branches = Math.max(branches, writes.size());
    for (int i = 0; branch >= 0 && i < writes.size(); i++) {
      if (i != Math.min(branch, writes.size() - 1)) {
        parts.set(writes.get(i), "");
      }
    }
    return String.join(" ", parts);
  }

  private static void note(Map<String, Set<String>> expressions, String name, String expression) {
    expressions.computeIfAbsent(name, unused -> new LinkedHashSet<>()).add(expression.strip());
  }

  private static String trim(String content, MetaObject parts) {
    int from = 0;
    for (Object word : words(parts, "prefixesToOverride")) {
      String prefix = word.toString();
      from =
          content.regionMatches(true, 0, prefix, 0, prefix.length())
              ? prefix.strip().length()
              : from;
    }
    int to = content.length();
    for (Object word : words(parts, "suffixesToOverride")) {
      String suffix = word.toString().strip();
      int start = content.length() - suffix.length();
      to =
          start >= from && content.regionMatches(true, start, suffix, 0, suffix.length())
              ? start
              : to;
    }
    return content.isEmpty()
        ? ""
        : text(parts, "prefix") + " " + content.substring(from, to) + " " + text(parts, "suffix");
  }

  private static String text(MetaObject parts, String name) {
    return parts.hasGetter(name) ? Objects.toString(parts.getValue(name), "") : "";
  }

  private static List<?> words(MetaObject parts, String name) {
    return parts.getValue(name) instanceof List<?> words ? words : List.of();
  }
}
