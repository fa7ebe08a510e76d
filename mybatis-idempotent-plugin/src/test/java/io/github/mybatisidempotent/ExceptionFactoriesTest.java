package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.StaleVersionException.Reason;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExceptionFactoriesTest {
  @Test
  void staleVersionHasItsVersionsAndReason() {
    StaleVersionException changed = StaleVersionException.of(7, 8);

    assertThat(changed.expectedVersion()).isEqualTo(7);
    assertThat(changed.actualVersion()).hasValue(8);
    assertThat(changed.reason()).isEqualTo(Reason.CHANGED);
    assertThat(StaleVersionException.gone(7).reason()).isEqualTo(Reason.GONE);
  }

  @Test
  void rowCountHasItsCountOrPositions() {
    assertThat(RowCountException.of(3).actual()).isEqualTo(3);
    assertThat(RowCountException.of(3).positions()).containsExactly(0);
    assertThat(RowCountException.at(1, 4).positions()).containsExactly(1, 4);
  }

  @Test
  void keyIsInTheAccessorsAndNotInTheMessage() {
    DuplicateRequestException duplicate = DuplicateRequestException.of("pay", "secret", 7);
    KeyReusedException reused = KeyReusedException.of("pay", "secret");

    assertThat(duplicate.key()).containsExactly("secret", 7);
    assertThat(duplicate.firstSeen()).isPresent();
    assertThat(reused.key()).containsExactly("secret");
    assertThat(List.of(duplicate.scope(), reused.scope())).containsOnly("pay");
    assertThat(duplicate.getMessage() + reused.getMessage()).doesNotContain("secret");
  }

  @Test
  void refusalHasItsMessage() {
    assertThat(InvalidGuardException.of("no")).hasMessage("no");
  }
}
