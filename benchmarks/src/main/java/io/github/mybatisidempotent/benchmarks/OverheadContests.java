package io.github.mybatisidempotent.benchmarks;

import static io.github.mybatisidempotent.benchmarks.Contest.expect;

import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import io.github.mybatisidempotent.benchmarks.Contest.Kind;
import io.github.mybatisidempotent.benchmarks.Rows.Row;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.function.ToIntBiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import javax.sql.DataSource;
import javax.tools.ToolProvider;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.FileSystemUtils;

/** The plugin's own cost, with no database behind it. */
final class OverheadContests {
  private static final DataSource NO_OP = NoOpDriver.dataSource();
  private static final int MAPPERS = 100;
  private static final int METHODS = 20;

  private OverheadContests() {}

  static List<Contest> all() {
    return List.of(
        new Contest(
            "no-op guarded update",
            Kind.SOLO,
            1,
            List.of("@VersionGuarded", "hand-written", "MyBatis-Plus"),
            arena ->
                List.of(
                    sessionPerCall(
                        () -> Arena.ours(NO_OP, Rows.Guarded.class),
                        Rows.Guarded.class,
                        Rows.Guarded::save),
                    sessionPerCall(
                        () -> Arena.plain(NO_OP, Rows.ByHand.class),
                        Rows.ByHand.class,
                        (m, row) -> Rows.raise(row, m.save(row))),
                    sessionPerCall(
                        () -> Arena.myBatisPlus(NO_OP), Rows.Plus.class, Rows.Plus::updateById))),
        new Contest(
            "no-op unannotated call",
            Kind.SOLO,
            1,
            List.of("with the plugin", "without it"),
            arena ->
                List.of(
                    sessionPerCall(
                        () -> Arena.ours(NO_OP, Rows.ByHand.class),
                        Rows.ByHand.class,
                        Rows.ByHand::save),
                    sessionPerCall(
                        () -> Arena.plain(NO_OP, Rows.ByHand.class),
                        Rows.ByHand.class,
                        Rows.ByHand::save))),
        new Contest(
            "no-op dynamic SQL",
            Kind.SOLO,
            1,
            List.of("@VersionGuarded", "hand-written"),
            arena ->
                List.of(
                    sessionPerCall(
                        () -> Arena.ours(NO_OP, Rows.Guarded.class),
                        Rows.Guarded.class,
                        Rows.Guarded::saveSelective),
                    sessionPerCall(
                        () -> Arena.plain(NO_OP, Rows.ByHand.class),
                        Rows.ByHand.class,
                        (m, row) -> Rows.raise(row, m.saveSelective(row))))),
        otherTable("static SQL", Rows.Unannotated::save),
        otherTable("dynamic SQL", Rows.Unannotated::saveSelective),
        otherTable("SQL with ${}", Rows.Unannotated::saveWithText),
        declaredTable("static SQL", Rows.Unannotated::save, Rows.Guarded::save),
        declaredTable("dynamic SQL", Rows.Unannotated::saveSelective, Rows.Guarded::saveSelective),
        declaredTable(
            "key beside the object",
            (m, row) -> m.put(row.id, row),
            (m, row) -> m.put(row.id, row)),
        new Contest(
            "no-op Spring transaction",
            Kind.SOLO,
            1,
            List.of("@VersionGuarded", "hand-written, no starter"),
            arena ->
                List.of(
                    inSpring(arena, Rows.Guarded.class, Rows.Guarded::save),
                    inSpring(
                        arena,
                        Rows.ByHand.class,
                        (m, row) -> Rows.raise(row, m.save(row)),
                        "spring.autoconfigure.exclude=io.github.mybatisidempotent.spring.IdempotentAutoConfiguration"))),
        new Contest(
            "start-up with 2,000 statements",
            Kind.PAIRED,
            MAPPERS * METHODS,
            List.of("with the plugin", "without it"),
            OverheadContests::startUp));
  }

  /** A write to a table that is not guarded, while other tables are. */
  private static Contest otherTable(String kind, ToIntBiFunction<Rows.Unannotated, Row> save) {
    return new Contest(
        "no-op unguarded table, " + kind,
        Kind.SOLO,
        1,
        List.of("with the plugin", "without it"),
        arena ->
            List.of(
                sessionPerCall(
                    () -> Arena.declaring("orders, wallet, stock", NO_OP, Rows.Unannotated.class),
                    Rows.Unannotated.class,
                    save),
                sessionPerCall(
                    () -> Arena.plain(NO_OP, Rows.Unannotated.class),
                    Rows.Unannotated.class,
                    save)));
  }

  private static Contest declaredTable(
      String kind,
      ToIntBiFunction<Rows.Unannotated, Row> save,
      ToIntBiFunction<Rows.Guarded, Row> annotated) {
    return new Contest(
        "no-op declared table, " + kind,
        Kind.SOLO,
        1,
        List.of("declared", "@VersionGuarded"),
        arena ->
            List.of(
                sessionPerCall(
                    () -> Arena.declaring("account", NO_OP, Rows.Unannotated.class),
                    Rows.Unannotated.class,
                    save),
                sessionPerCall(
                    () -> Arena.ours(NO_OP, Rows.Guarded.class), Rows.Guarded.class, annotated)));
  }

  /** Builds nothing until it is prepared, so that a solo JVM never runs a rival's code. */
  private static Entrant lazily(Supplier<Runnable> build) {
    Runnable[] built = new Runnable[1];
    return new Entrant(() -> built[0] = build.get(), () -> built[0].run());
  }

  private static <M> Entrant sessionPerCall(
      Supplier<SqlSessionFactory> build, Class<M> type, ToIntBiFunction<M, Row> save) {
    return lazily(
        () -> {
          SqlSessionFactory factory = build.get();
          Row row = new Row();
          ToIntFunction<M> work = mapper -> save.applyAsInt(mapper, row);
          return () -> expect(1, Arena.commit(factory, type, work));
        });
  }

  private static <M> Entrant inSpring(
      Arena arena, Class<M> type, ToIntBiFunction<M, Row> save, String... properties) {
    return lazily(
        () -> {
          ConfigurableApplicationContext context =
              SpringApp.start(arena, NO_OP, List.of(), properties);
          M mapper = SpringApp.mapper(context, type);
          TransactionTemplate transactions = context.getBean(TransactionTemplate.class);
          Row row = new Row();
          return () ->
              transactions.executeWithoutResult(status -> expect(1, save.applyAsInt(mapper, row)));
        });
  }

  private static List<Entrant> startUp(Arena arena) {
    List<Class<?>> mappers = compileMappers(arena);
    return Stream.<BiFunction<DataSource, Class<?>, SqlSessionFactory>>of(Arena::ours, Arena::plain)
        .map(
            build ->
                Entrant.of(
                    () -> {
                      SqlSessionFactory factory = build.apply(NO_OP, Rows.ByHand.class);
                      mappers.forEach(factory.getConfiguration()::addMapper);
                      factory.openSession().close();
                    }))
        .toList();
  }

  private static List<Class<?>> compileMappers(Arena arena) {
    StringBuilder source =
        new StringBuilder(
            "import io.github.mybatisidempotent.*; import org.apache.ibatis.annotations.*; class Row { long id; int point; long version; }");
    for (int mapper = 0; mapper < MAPPERS; mapper++) {
      source.append("interface Mapper").append(mapper).append(" {");
      for (int method = 0; method < METHODS; method++) {
        source.append(
            method % 2 == 0 ? "@VersionGuarded" : "@DedupInsert(scope = \"s\", key = \"id\")");
        source.append(
            " @Update(\"UPDATE t%d SET point = #{point} WHERE id = #{id}\") int save%d(Row row);"
                .formatted(mapper, method));
      }
      source.append("}");
    }
    try {
      Path folder = Files.createTempDirectory("mappers");
      arena.onClose(() -> FileSystemUtils.deleteRecursively(folder.toFile()));
      Path file = Files.writeString(folder.resolve("Row.java"), source);
      expect(
          0,
          ToolProvider.getSystemJavaCompiler()
              .run(null, null, null, "-proc:none", file.toString()));
      ClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()});
      List<Class<?>> mappers = new ArrayList<>();
      for (int mapper = 0; mapper < MAPPERS; mapper++) {
        mappers.add(loader.loadClass("Mapper" + mapper));
      }
      return mappers;
    } catch (IOException | ClassNotFoundException e) {
      throw new IllegalStateException(e);
    }
  }
}
