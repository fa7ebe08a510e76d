package io.github.mybatisidempotent.spring.internal;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String INTERNAL = ArchitectureTest.class.getPackageName();
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(INTERNAL);

  /** From the bottom up. A package may use only those on lower floors. */
  private static final List<List<String>> FLOORS =
      List.of(
          List.of("failure", "metrics", "expression", "routing", "json"),
          List.of("advice", "transaction", "tables", "web"),
          List.of("setup", "retry", "lock", "once"));

  @Test
  void everyClassIsOnAFloor() {
    classes()
        .that()
        .doNotHaveSimpleName("package-info")
        .should()
        .resideInAnyPackage(packages(FLOORS.stream().flatMap(List::stream)))
        .check(CLASSES);
  }

  @Test
  void packagesUseOnlyLowerFloors() {
    for (int floor = 0; floor < FLOORS.size(); floor++) {
      for (String name : FLOORS.get(floor)) {
        Stream<String> notBelow =
            FLOORS.stream().skip(floor).flatMap(List::stream).filter(other -> !other.equals(name));
        noClasses()
            .that()
            .resideInAPackage(INTERNAL + "." + name)
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage(packages(notBelow))
            .check(CLASSES);
      }
    }
  }

  @Test
  void classesFormNoCycle() {
    slices().assignedFrom(new TopLevelClasses()).should().beFreeOfCycles().check(CLASSES);
  }

  private static String[] packages(Stream<String> names) {
    return names.map(name -> INTERNAL + "." + name).toArray(String[]::new);
  }

  private static final class TopLevelClasses implements SliceAssignment {
    @Override
    public SliceIdentifier getIdentifierOf(JavaClass type) {
      return type.getName().startsWith(INTERNAL)
          ? SliceIdentifier.of(type.getName().replaceFirst("\\$.*", ""))
          : SliceIdentifier.ignore();
    }

    @Override
    public String getDescription() {
      return "top-level classes";
    }
  }
}
