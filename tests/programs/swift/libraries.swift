// A program without a leak that uses much of Foundation, Dispatch and concurrency.
import Foundation

final class Held { var runs = 0 }
final class InTask: @unchecked Sendable {
    var continuation: UnsafeContinuation<Void, Never>?
    var task: Task<Void, Never>?
}
final class InResult: @unchecked Sendable { var task: Task<InResult, Never>? }
struct Record: Codable { var name: String; var scores: [String: [Double]]; var date: Date }
actor Counter {
    var seen: [Int] = []
    func add(_ number: Int) { seen.append(number) }
}
let name = TaskLocal(wrappedValue: "")

nonisolated(unsafe) var kept: [Any] = []
let started = DispatchSemaphore(value: 0)

@inline(never) func useFoundation() throws {
    let record = Record(name: String(repeating: "é", count: 200), scores: ["a": [1, 2]], date: Date())
    let data = try JSONEncoder().encode(record)
    kept += [data, try JSONDecoder().decode(Record.self, from: data), record.name.utf16.count]
    kept.append(try JSONSerialization.jsonObject(with: data))
    kept += [NSMutableArray(array: [Held(), "text"]), NSMutableDictionary(dictionary: ["key": Held()])]
    kept += [URL(fileURLWithPath: "/tmp/a").appendingPathComponent("b"), UUID(), \Record.name]
    kept += [NSMutableData(length: 5000)!, NSLock(), String(describing: record)]
    let formatter = NumberFormatter()
    kept += [formatter, formatter.string(from: 3)!]
    let held = Held()
    kept.append(NotificationCenter.default.addObserver(forName: nil, object: nil, queue: nil) { _ in
        held.runs += 1
    })
    RunLoop.main.add(Timer(timeInterval: 3600, repeats: true) { _ in held.runs += 1 }, forMode: .default)
}

@inline(never) func useDispatch() {
    let queue = DispatchQueue(label: "a queue with a long label"), held = Held()
    queue.sync { held.runs += 1 }
    queue.asyncAfter(deadline: .now() + 3600) { held.runs += 1 }
    let timer = DispatchSource.makeTimerSource(queue: queue), other = Held()
    timer.setEventHandler { other.runs += 1 }
    timer.schedule(deadline: .now() + 3600)
    timer.resume()
    kept.append(timer)
    let suspended = DispatchQueue(label: "suspended"), waiting = Held()
    suspended.suspend()
    suspended.async { waiting.runs += 1 }
    kept.append(suspended)
}

@inline(never) func useConcurrency() {
    let counter = Counter()
    kept.append(counter)
    Task.detached {
        let held = Held()
        await withTaskGroup(of: Void.self) { group in
            for number in 0..<4 { group.addTask { await counter.add(number) } }
        }
        await name.withValue(String(repeating: "n", count: 100)) {
            async let child: Void = { try? await Task.sleep(nanoseconds: 3_600_000_000_000) }()
            started.signal()
            await child
        }
        held.runs += 1
    }
    // Nothing but the task itself leads to this one.
    let waiter = InTask()
    note("in task", waiter)
    waiter.task = Task.detached {
        await withUnsafeContinuation { waiter.continuation = $0; started.signal() }
        waiter.task = nil
    }
    started.wait()
    started.wait()
}

// A task that has finished is an ordinary object, which holds its result.
@inline(never) func leak() {
    let object = InResult(), task = Task.detached { object }
    object.task = task
    Task.detached { _ = await task.value; started.signal() }
    started.wait()
}

// Lets the other threads come to rest.
func settle() { usleep(200_000) }

try useFoundation()
useDispatch()
useConcurrency()
settle()
checkpoint("clean")
leak()
settle()
checkpoint("leaked")
