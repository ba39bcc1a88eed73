import Foundation

final class ClockScreen: @unchecked Sendable {
    var timer: Timer?
    var seconds = 0

    func appear() {
        timer = Timer.scheduledTimer(withTimeInterval: 1, repeats: true) { _ in
            self.seconds += 1
        }
    }
}

@inline(never) func showAndDismiss() {
    ClockScreen().appear()
}

for _ in 0..<3 { showAndDismiss() }
checkpoint("dismissed")
