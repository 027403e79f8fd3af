package netbirdlab

import "encoding/json"

// document is a JSON object. Services are stored untyped so that unknown fields survive.
type document = map[string]any

func mustDecode[T any](text []byte) (value T) {
	if err := json.Unmarshal(text, &value); err != nil {
		panic("netbirdlab: " + err.Error())
	}
	return value
}

func mustEncode(value document) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic("netbirdlab: " + err.Error())
	}
	return text
}

// object is nil for anything but an object.
func object(value any) document {
	found, _ := value.(document)
	return found
}

func objects(value any) (found []document) {
	items, _ := value.([]any)
	for _, item := range items {
		if each := object(item); each != nil {
			found = append(found, each)
		}
	}
	return found
}

func setDefaults(into, defaults document) {
	for key, value := range defaults {
		if into[key] == nil {
			into[key] = value
		}
	}
}

func merge(into, patch document) {
	for key, value := range patch {
		switch {
		case value == nil:
			delete(into, key)
		case object(value) != nil && object(into[key]) != nil:
			merge(object(into[key]), object(value))
		default:
			into[key] = value
		}
	}
}
