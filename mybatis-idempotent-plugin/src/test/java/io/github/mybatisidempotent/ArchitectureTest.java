package io.github.mybatisidempotent;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The rules of docs/architecture.md. */
class ArchitectureTest {
  private static final String INTERNAL = "io.github.mybatisidempotent.internal.";

  /** Lowest first. A package may use only those on lower floors. */
  private static final List<List<String>> FLOORS =
      List.of(
          List.of("sql", "jdk"),
          List.of("jdbc"),
          List.of("dialect", "mybatis"),
          List.of("mapper"),
          List.of("transaction"),
          List.of("version", "dedup"),
          List.of("shard", "table"),
          List.of("write"),
          List.of("unique"),
          List.of("bulk"),
          List.of("group"),
          List.of("plugin"));

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPath(Path.of("target/classes"));

  private static String[] packages(int fromFloor, String except) {
    return FLOORS.stream()
        .skip(fromFloor)
        .flatMap(List::stream)
        .filter(name -> !name.equals(except))
        .map(name -> INTERNAL + name)
        .toArray(String[]::new);
  }

  @Test
  void everyInternalClassIsOnAFloor() {
    classes()
        .that()
        .resideInAPackage("..internal..")
        .should()
        .resideInAnyPackage(packages(0, ""))
        .check(CLASSES);
  }

  @Test
  void packagesUseOnlyLowerFloors() {
    for (int floor = 0; floor < FLOORS.size(); floor++) {
      for (String name : FLOORS.get(floor)) {
        noClasses()
            .that()
            .resideInAPackage(INTERNAL + name)
            .should()
            .dependOnClassesThat(resideInAnyPackage(packages(floor, name)))
            .check(CLASSES);
      }
    }
  }

  @Test
  void internalsUseThePublicAnnotationsAndExceptionsButNoEntryPoint() {
    noClasses()
        .that()
        .resideInAPackage("..internal..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(
            IdempotentInterceptor.class,
            DedupKeys.class,
            DedupKey.class,
            StaleRetry.class,
            VersionCoverage.class)
        .check(CLASSES);
  }

  @Test
  void sqlAndDialectKnowNothingOfMyBatis() {
    noClasses()
        .that()
        .resideInAnyPackage(INTERNAL + "sql", INTERNAL + "dialect")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.ibatis..")
        .check(CLASSES);
  }

  @Test
  void onlySqlAndDialectKnowWhichDatabaseItIs() {
    noClasses()
        .that()
        .resideOutsideOfPackages(INTERNAL + "sql", INTERNAL + "dialect")
        .should()
        .accessTargetWhere(
            DescribedPredicate.<JavaAccess<?>>describe(
                "a database is named",
                access ->
                    access.getTargetOwner().isEquivalentTo(Syntax.class)
                        && !access.getName().equals("requireAny")))
        .check(CLASSES);
  }

  @Test
  void onlyShardKnowsShardingSphere() {
    noClasses()
        .that()
        .resideOutsideOfPackage(INTERNAL + "shard")
        .should()
        .dependOnClassesThat()
        .haveSimpleName("ShardingSphere")
        .check(CLASSES);
  }

  @Test
  void noCycleOfClassesHasMoreThanEightMembers() {
    Map<String, Set<String>> uses = new HashMap<>();
    for (JavaClass type : CLASSES) {
      type.getDirectDependenciesFromSelf()
          .forEach(
              use ->
                  uses.computeIfAbsent(file(type), name -> new HashSet<>())
                      .add(file(use.getTargetClass())));
    }
    Map<String, Set<String>> reached = new HashMap<>();
    uses.keySet().forEach(name -> reached.put(name, reach(name, uses, new HashSet<>())));

    assertThat(reached)
        .hasSizeGreaterThan(100)
        .allSatisfy(
            (name, all) ->
                assertThat(
                        all.stream()
                            .filter(other -> reached.getOrDefault(other, Set.of()).contains(name)))
                    .hasSizeLessThanOrEqualTo(8));
  }

  private static String file(JavaClass type) {
    return type.getBaseComponentType().getName().split("\\$", 2)[0];
  }

  private static Set<String> reach(String from, Map<String, Set<String>> uses, Set<String> found) {
    for (String next : uses.getOrDefault(from, Set.of())) {
      if (found.add(next)) {
        reach(next, uses, found);
      }
    }
    return found;
  }
}
