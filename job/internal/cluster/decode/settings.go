package decode

var podWithSettingsFields = func() fieldSet {
	const spec, volumes, hostAliases = 2, 1, 23
	fields := podFieldsWith(fieldSet{1: whole, 3: whole, 4: whole, 7: whole, 19: whole}) // name, command, args, env, envFrom
	wider := make(fieldSet, max(len(fields[spec]), hostAliases+1))
	copy(wider, fields[spec])
	wider[volumes] = fieldSet{2: {19: whole}} // configMap
	wider[hostAliases] = whole
	fields[spec] = wider
	return fields
}()

// PodWithSettings is a SlimPod with its commands, arguments, environment, host aliases and ConfigMap volumes.
type PodWithSettings struct{ SlimPod }

// Unmarshal overwrites data.
func (p *PodWithSettings) Unmarshal(data []byte) error {
	return podWithSettingsFields.decode(data, &p.Pod)
}
