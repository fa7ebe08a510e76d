package io.github.mybatisidempotent.internal.mybatis;

import io.github.mybatisidempotent.internal.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.parsing.GenericTokenParser;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.scripting.xmltags.ChooseSqlNode;
import org.apache.ibatis.scripting.xmltags.DynamicSqlSource;
import org.apache.ibatis.scripting.xmltags.ForEachSqlNode;
import org.apache.ibatis.scripting.xmltags.TrimSqlNode;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** A statement's SQL as far as it shows without arguments. */
public final class SqlTemplate {
  private static final int MAX_BRANCHES = 16;

  /**
   * SQL in which every {@code <if>} holds, every loop runs once, and each <code>${...}</code> is
   * {@link TableName#UNKNOWN}.
   *
   * @param paths what each placeholder binds; those of a loop's element start with __frch_
   */
  public record Draft(String sql, List<String> paths) {}

  /** All its text, whichever branches a call takes. */
  public final String text;

  private final Configuration configuration;
  private final SqlSource source;
  private final @Nullable Object root;
  private int branches = 1;

  private SqlTemplate(Configuration configuration, SqlSource source, @Nullable String fixed) {
    this.configuration = configuration;
    this.source = source;
    root = fixed != null ? null : configuration.newMetaObject(source).getValue("rootSqlNode");
    text = fixed != null ? fixed : write(root, -1);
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

  /** One with the first branch of each {@code <choose>}, one with the second, and so on. */
  public List<Draft> drafts() {
    if (root == null) {
      return List.of(
          new Draft(
              text,
              source.getBoundSql(null).getParameterMappings().stream()
                  .map(ParameterMapping::getProperty)
                  .toList()));
    }
    List<Draft> drafts = new ArrayList<>();
    for (int branch = 0; branch < Math.min(branches, MAX_BRANCHES); branch++) {
      List<String> paths = new ArrayList<>();
      String marked =
          new GenericTokenParser("${", "}", unused -> TableName.UNKNOWN).parse(write(root, branch));
      GenericTokenParser placeholders =
          new GenericTokenParser(
              "#{",
              "}",
              content -> {
                paths.add(content.split("[,:]", 2)[0].strip());
                return "?";
              });
      drafts.add(new Draft(placeholders.parse(marked), paths));
    }
    return drafts;
  }

  /** With a negative branch, it writes them all. */
  private String write(@Nullable Object node, int branch) {
    if (node instanceof List<?> nodes) {
      StringJoiner joined = new StringJoiner(" ");
      nodes.forEach(each -> joined.add(write(each, branch)));
      return joined.toString();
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
    if (node instanceof ForEachSqlNode) {
      String item = "#{" + text(parts, "item") + ".";
      return text(parts, "open")
          + " "
          + content.replace(item, "#{__frch_" + item.substring(2))
          + " "
          + text(parts, "close");
    }
    return node instanceof TrimSqlNode ? trim(content.strip(), parts) : content;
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
